"""Rows without a label, and labels that mean the same by every route."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from sparseauc import SparseAUCClassifier, read_dataset
from sparseauc.core.errors import DataWarning, InputError, UnlabelledWarning, silenced, warn
from sparseauc.data.sources import Source
from sparseauc.model.labels import labelled_cells, labelled_rows

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=300).round(3)})
RARE = (X["a"] + RNG.normal(size=300) > 1).to_numpy()


def saved(path, labels):
    X.assign(label=labels).to_csv(path, index=False)
    return path


def linear(**options):
    return SparseAUCClassifier(k=1, kernel="linear", **options)


def from_file(path, positive=None):
    """A model with the file's own labels, as the command line saves it."""
    data = read_dataset(path, positive=positive)
    return linear().fit(data.X, data.y)._with_labels(data.layout)


@pytest.mark.parametrize(
    ("negative", "positive"), [(1, 0), (1, 2), (2, 1), (0, 2), (True, False), ("ok", "fraud")]
)
def test_labels_keep_their_meaning_as_a_plain_list(tmp_path, negative, positive):
    labels = np.where(RARE, positive, negative)
    path = saved(tmp_path / "d.csv", labels)
    truth = roc_auc_score(RARE, X["a"])
    train = read_dataset(path, positive=positive)
    for model in (from_file(path, positive), linear().fit(train.X, train.y)):
        data = read_dataset(path, like=model)
        assert_array_equal(data.is_positive, RARE)
        assert model.score(data.X, data.y.tolist()) == pytest.approx(truth)
        assert model.score(X, labels.tolist()) == pytest.approx(
            1 - truth if model.pos_label_ == 1 and not positive else truth
        )


def test_labels_of_dtype_object():
    model = linear().fit(X, pd.Series(RARE.astype(int), dtype=object))
    assert model.classes_.tolist() == [0, 1]
    assert model.score(X, pd.Series(RARE, dtype=object)) == pytest.approx(roc_auc_score(RARE, X))


def test_training_leaves_out_rows_without_a_label(tmp_path):
    labels = np.where(RARE, "fraud", "ok").astype(object)
    labels[:20], labels[20:50] = None, "Pending"
    with pytest.warns(UnlabelledWarning, match="50 of 300 rows") as caught:
        data = read_dataset(saved(tmp_path / "d.csv", labels))
    assert caught[0].message.counts == data.unlabelled == {"": 20, "Pending": 30}
    assert_array_equal(data.y, RARE[50:])
    assert_array_equal(data.X["a"], X["a"][50:])
    assert_array_equal(labelled_rows(labels).rows, np.arange(300) >= 50)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["known", "unknown"], None), (["a", "b", "c", "pending"], None), (["a", "b", "tbd"], "tbd")],
)
def test_such_words_can_be_classes(labels, positive):
    assert labelled_rows(labels, positive=positive).rows.all()


@pytest.mark.parametrize("as_marks", [False, True])
def test_a_label_that_training_never_had_is_no_label(tmp_path, as_marks):
    labels = np.where(RARE, "fraud", np.resize(["ok", "refund"], 300)).astype(object)
    train = read_dataset(saved(tmp_path / "d.csv", labels), positive="fraud")
    model = linear().fit(train.X, train.y) if as_marks else from_file(tmp_path / "d.csv", "fraud")
    labels[:20], labels[20:50] = None, "in review"
    with pytest.warns(UnlabelledWarning):
        data = read_dataset(path := saved(tmp_path / "new.csv", labels), like=model)
    assert len(data.X) == 300
    assert_array_equal(data.y, np.r_[np.full(50, np.nan), RARE[50:]])
    in_file = labelled_cells(Source(path).whole_table(), "label", model.model_)
    for found in (in_file, labelled_rows(labels, model.model_)):
        assert found.left_out == data.unlabelled == {"": 20, "in review": 30}
        assert_array_equal(found.places, RARE[50:])
    with pytest.raises(InputError, match="y holds 'in review'"):
        model.score(X[20:], labels[20:])


def test_warnings_keep_their_facts_and_can_be_silenced():
    warning = pickle.loads(pickle.dumps(UnlabelledWarning("text", {"": 2})))
    assert (str(warning), warning.counts) == ("text", {"": 2})
    with warnings.catch_warnings(record=True, action="always") as caught:
        with silenced(UnlabelledWarning):
            warn(warning)
            warn("other")
        warn(warning)
    assert [one.category for one in caught] == [DataWarning, UnlabelledWarning]


def test_an_underscore_between_digits_makes_another_label(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,1_2\n2,12\n3,3\n4,12\n")
    data = read_dataset(tmp_path / "rows.csv", positive="1_2")
    assert (data.positive, data.y.tolist()) == ("1_2", [1, 0, 0, 0])


@pytest.mark.parametrize("has_zeros", [True, False])
def test_minus_one_is_no_label_of_a_model_of_zeros_and_ones(tmp_path, has_zeros):
    y = RARE.astype(int)
    is_unknown = np.arange(300) < 100 if has_zeros else ~RARE
    labels = np.where(is_unknown, -1, y)
    path = saved(tmp_path / "new.csv", labels)
    for model in (linear().fit(X, y), from_file(saved(tmp_path / "d.csv", y))):
        in_file = labelled_cells(Source(path).whole_table(), "label", model.model_)
        for found in (in_file, labelled_rows(labels, model.model_)):
            assert_array_equal(found.rows, ~is_unknown)
        with pytest.warns(UnlabelledWarning):
            data = read_dataset(path, "label", like=model)
        assert_array_equal(np.isnan(data.y), is_unknown)


def test_minus_one_in_libsvm_stays_negative_for_a_model_of_its_rows(tmp_path):
    lines = [f"{1 if rare else -1} 1:{a}\n" for rare, a in zip(RARE, X["a"], strict=True)]
    (path := tmp_path / "d.svm").write_text("".join(lines))
    train = read_dataset(path)
    assert_array_equal(read_dataset(path, like=linear().fit(train.X, train.y)).y, RARE)
