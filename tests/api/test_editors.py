"""Editors see every public name with its signature, although nothing is imported until used."""

import inspect
import json
import re
import subprocess
import sys
import typing
from pathlib import Path
from types import UnionType

import pytest
from public import NAMES, PACKAGES, exported, members, parameters

import sparseauc
from sparseauc import solvers

SOURCE = Path(sparseauc.__file__).parents[1]


def test_listing_the_names_imports_no_library():
    program = (
        f"import sys, {', '.join(PACKAGES)}\n"
        "dir(sparseauc), dir(sparseauc.solvers), dir(sparseauc.attack)\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "pandas", "sklearn", "torch"} & set(modules)
    ours = {name for name in modules if name.startswith("sparseauc")}
    assert ours == {*PACKAGES, "sparseauc.core", "sparseauc.core.lazy"}


def is_any(hint):
    is_union = typing.get_origin(hint) in (typing.Union, UnionType)
    return hint is typing.Any or (is_union and any(map(is_any, typing.get_args(hint))))


@pytest.mark.parametrize("path", NAMES)
def test_public_signatures_have_real_types(path):
    from matplotlib.axes import Axes

    late = {"Axes": Axes, "ModelProto": object, "Solver": solvers.Solver}
    late |= {"Composition": solvers.Composition}  # names that only type checkers import
    owner = exported(path)
    functions = members(owner)
    if parameters(owner) or inspect.isfunction(owner):
        functions["the call"] = owner.__init__ if inspect.isclass(owner) else owner
    for name, function in functions.items():
        hints = typing.get_type_hints(function, localns=late)
        wanted = [*parameters(function), "return"]
        assert [key for key in wanted if is_any(hints.get(key, typing.Any))] == [], name


def test_the_estimators_show_only_what_a_user_calls():
    shared = """
        calibrate classes_ compare decision_function explain feature_importances_
        feature_names_in_ fit inputs_ k_ monitor n_features_in_ plot_importance plot_pair
        plot_reasons plot_shape pos_label_ predict predict_proba predict_risk reasons report save
        score selected_features_ selected_weights_ set_threshold stability tables_ threshold_
        to_onnx to_sql
        get_metadata_routing get_params set_params
    """
    kernels = "coef_ intercept_ kernel_ path_"
    particular = {
        sparseauc.SparseAUCClassifier: f"{kernels} feature_map fit_moments partial_fit",
        sparseauc.SparseAUCClassifierCV: f"{kernels} input_curve_ validation_curve_",
        sparseauc.Scorecard: "card_ from_card points refit risk_table_ validation_curve_ "
        "to_csv to_html to_latex to_markdown",
    }
    for estimator, names in particular.items():
        shown = {name for name in dir(estimator) if not re.match(r"_|set_\w+_request$", name)}
        assert shown == {*shared.split(), *names.split()}


@pytest.mark.slow
@pytest.mark.parametrize("package", PACKAGES)
def test_jedi_completes_every_name_with_its_signature(package):
    jedi = pytest.importorskip("jedi")
    project, environment = jedi.Project(SOURCE), jedi.InterpreterEnvironment()

    def typed(text):
        return jedi.Script(f"import {package}\n{text}", project=project, environment=environment)

    completed = {f"{package}.{one.name}" for one in typed(f"{package}.").complete()}
    for path in NAMES:
        if path.rpartition(".")[0] == package:
            assert path in completed
            shown = {one.name for call in typed(f"{path}(").get_signatures() for one in call.params}
            # Jedi replaces **keywords with the parameters of whatever receives them.
            wanted = parameters(exported(path)).values()
            assert shown >= {one.name for one in wanted if one.kind != one.VAR_KEYWORD}, path


@pytest.mark.slow
def test_pyright_knows_every_name_and_its_parameters(tmp_path):
    pytest.importorskip("pyright")
    calls = {path: exported(path) for path in NAMES}
    calls["sparseauc.SparseAUCClassifier().partial_fit"] = sparseauc.SparseAUCClassifier.partial_fit
    calls["sparseauc.Scorecard().predict_risk"] = sparseauc.Scorecard.predict_risk
    lines = [
        f"reveal_type({path}{'.__init__' if inspect.isclass(one) else ''})"
        for path, one in calls.items()
    ]
    (tmp_path / "use.py").write_text("\n".join([f"import {', '.join(PACKAGES)}", *lines]))
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(SOURCE)]}))
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    revealed = [one["message"] for one in json.loads(done.stdout)["generalDiagnostics"]]
    for (path, function), message in zip(calls.items(), revealed, strict=True):
        assert set(re.findall(r"(\w+): ", message)) >= parameters(function).keys(), path
