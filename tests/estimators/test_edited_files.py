"""`load` refuses a file whose arrays do not fit each other, whichever one was edited."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_model_files import table

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.core.artifacts import read_table, write_table
from sparseauc.core.errors import ArtifactError
from sparseauc.estimators import loading
from sparseauc.model import files as model_files

RELEASED = sorted((Path(__file__).parents[1] / "released/571b81c").glob("*.parquet"))
FRESH = {
    "additive": SparseAUCClassifierCV(kernel="additive", cv=2, max_inputs=2, random_state=0),
    "trees": SparseAUCClassifier(solver="LightGBM", solver_params={"rounds": 3}, random_state=0),
    "rbf": SparseAUCClassifier(3, kernel="rbf", n_components=8, random_state=0),
}
# Any other length or value of these is as good a model as the one saved.
FREE = {"size"}


@pytest.fixture(scope="module", params=[*RELEASED, *FRESH], ids=lambda p: Path(p).stem)
def rows(request, tmp_path_factory):
    path = request.param
    if path == "trees":
        pytest.importorskip("lightgbm")
    if path in FRESH:
        FRESH[path].fit(*table()).save(path := tmp_path_factory.mktemp("edits") / "model")
    return read_table(path)["data"].to_pylist()


def arrays(node, trail=()):
    """The keys that lead to each numeric array of a file's tree."""
    if isinstance(node, dict) and "array" in node:
        yield trail
    elif isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from arrays(node[key], (*trail, key))


def edited(rows, trail, edit):
    """The rows of the file with one array changed, or None if `edit` leaves it as it was."""
    rows, tree = copy.copy(rows), json.loads(rows[0])
    node = tree
    for key in trail:
        node = node[key]
    before = model_files.unpack(node, rows)
    after = edit(before.copy())
    if after.dtype == before.dtype and np.array_equal(after, before):
        return None
    node.update(model_files._store(after, rows))
    return [json.dumps(tree).encode(), *rows[1:]]


def loaded(rows):
    """`load`, without the time that a file takes."""

    def read(_):
        try:
            return model_files.unpack(json.loads(rows[0]), rows)
        except model_files.FAULTS as error:
            raise ArtifactError(error) from error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "read_model", read)
        return load("edited")


def is_refused(rows):
    try:
        loaded(rows)
    except ArtifactError:
        return True
    return False


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(axis=st.sampled_from([0, -1]), change=st.sampled_from([-1, 1, -2, -(10**9), 5]))
def test_any_array_of_another_length_is_refused(rows, axis, change):
    def resized(array):
        length = max(0, array.shape[axis] + change) if array.size else array.shape[axis]
        return array.take(np.arange(length), axis, mode="wrap") if array.size else array

    assert not is_refused(rows)
    trails = [trail for trail in arrays(json.loads(rows[0])) if trail[-1] not in FREE]
    files = {trail: edited(rows, trail, resized) for trail in trails}
    assert len(files) > 5
    assert [trail for trail, file in files.items() if file and not is_refused(file)] == []


@pytest.mark.parametrize("value", [-1, 10**9, 0.5])
def test_any_index_out_of_range_is_refused(rows, value):
    def spoilt(array):
        array = array.astype(float) if value == 0.5 else array
        array.flat[-1:] = np.array(value).astype(array.dtype)
        return array

    indices = {"source", "groups", "inputs", "indices", "indptr", "widths", "cut_starts", "keys"}
    for trail in arrays(json.loads(rows[0])):
        if trail[-1] in indices and "_input_curve" not in trail:
            file = edited(rows, trail, spoilt)
            assert file is None or (value, trail[-1]) == (10**9, "widths") or is_refused(file), (
                trail
            )


def test_the_refusal_names_the_file_and_the_array(tmp_path):
    rows = read_table(RELEASED[0].with_name("solam_stream.parquet"))["data"].to_pylist()
    (trail,) = (trail for trail in arrays(json.loads(rows[0])) if trail[-1] == "w")
    write_table({"data": edited(rows, trail, lambda w: w[:2])}, tmp_path / "m", model_format=1)
    with pytest.raises(ArtifactError, match="m: not a valid model: a solver's w is misshapen"):
        load(tmp_path / "m")
