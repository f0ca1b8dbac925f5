"""Every kernel follows its paper step for step, on dense and on sparse rows."""

from functools import partial

import numpy as np
import pytest
import transcriptions as plain
from scipy.sparse import csr_array
from toy import toy

from sparseauc.solvers.loops import pair_gradient
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import make_solver

X, y = toy()
NORM, P = np.mean(np.sum(X**2, axis=1)), np.mean(y > 0)
ROW, PAIR, LOGISTIC, ABSOLUTE = 1 / NORM, P * (1 - P) / NORM, 1 / (NORM + 1), 1

# Radii and penalties are small or large enough to be active.
CASES = [
    ("SOLAM", plain.solam, ROW, dict(step=3, passes=2, radius=0.3, l2=0.1)),
    ("FSAUC", plain.fsauc, ROW, dict(step=2, passes=6, radius=0.6)),
    ("SPAM-L1", plain.spam, ROW, dict(step=1, passes=2, l1=0.05)),
    ("SPAM-L2", plain.spam, ROW, dict(step=1, passes=2, l2=0.3, output="mean")),
    ("SPAM-NET", plain.spam, ROW, dict(step=1, passes=2, l1=0.05, l2=0.3)),
    ("SPAUC", plain.spauc, None, dict(decay=0.05, passes=2, l1=0.05, l2=0.3)),
    ("VRSPAM-L2", plain.vrspam, ROW, dict(step=0.2, stages=2, l2=0.3)),
    ("VRSPAM-NET", plain.vrspam, ROW, dict(step=0.2, stages=2, l1=0.05, l2=0.3)),
    ("FTRL-AUC", plain.ftrl_auc, ABSOLUTE, dict(step=0.1, passes=2, l1=2)),
    ("OPAUC", plain.opauc, ROW, dict(step=0.2, passes=1, l2=0.1)),
    ("AdaOAM", plain.adaoam, ABSOLUTE, dict(step=0.5, passes=1, l2=9, delta=1e-3)),
    ("SAdaOAM", plain.adaoam, ABSOLUTE, dict(step=0.1, passes=1, l2=0.01, l1=0.2, delta=1e-3)),
    ("OAMseq", partial(plain.oam, sequential=True), None, dict(cost=0.05, buffer=7)),
    ("OAMgra", partial(plain.oam, sequential=False), None, dict(cost=0.01, buffer=7)),
    (
        "online Uni-Log",
        partial(plain.uni, psi=lambda m: 1 / (1 + np.exp(m))),
        ROW,
        dict(step=1, l2=0.1),
    ),
    ("online Uni-Exp", partial(plain.uni, psi=lambda m: np.exp(-m)), ROW, dict(step=0.3, l2=0.1)),
    ("SHT-AUC", plain.sht_auc, PAIR, dict(step=1, k=4, passes=3, block=8)),
    ("StoIHT", plain.stoiht, LOGISTIC, dict(step=3, k=4, passes=3, block=8)),
    ("HSG-HT", plain.hsg_ht, LOGISTIC, dict(step=3, k=4, passes=3, first_batch=3, growth=1.2)),
    ("HT-SVRG", plain.ht_svrg, LOGISTIC, dict(step=0.5, k=4, stages=2, radius=1)),
]
CSHT = dict(step=0.2, k=4, stages=3, batch=6, radius=0.3)
COMPOSITIONAL = [
    ("CSHT", plain.csht, CSHT),
    ("CSHT", plain.csht, CSHT | dict(output="last", radius=100)),
    ("CSHT", plain.csht, CSHT | dict(inner="exact", stages=2)),
    ("ASC-PG", plain.asc_pg, dict(step=0.5, passes=2, l1=0.05)),
    ("VRSC-PG", plain.vrsc_pg, dict(step=0.3, stages=3, batch=5, l1=0.05)),
    ("C-SAGA", plain.c_saga, dict(step=1, passes=3, l1=0.05)),
]
layouts = pytest.mark.parametrize("layout", [np.asarray, csr_array], ids=["dense", "sparse"])


def absolute(params, unit):
    rest = {key: value for key, value in params.items() if key != "step"}
    return rest | ({"eta": params["step"] * unit} if unit else {})


def assert_same(fit, expected):
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(fit.coef, expected, atol=1e-4 * np.abs(expected).max())
    np.testing.assert_array_equal(fit.coef != 0, expected != 0)


@layouts
@pytest.mark.parametrize(("name", "function", "unit", "params"), CASES, ids=[c[0] for c in CASES])
def test_kernel_matches_numpy(name, function, unit, params, layout):
    fit = make_solver(name, **params).fit(Problem(layout(X), y), seed=5)
    assert_same(fit, function(X, y, np.random.default_rng(5), **absolute(params, unit)))


@layouts
@pytest.mark.parametrize(("name", "function", "params"), COMPOSITIONAL)
def test_compositional_kernel_and_oracle_count_match_numpy(name, function, params, layout):
    fit = make_solver(name, **params).fit(Problem(layout(X), y), seed=5)
    oracle = plain.Oracle(X, y)
    assert_same(fit, function(oracle, np.random.default_rng(5), **absolute(params, PAIR)))
    assert fit.oracle_calls == oracle.calls


@layouts
@pytest.mark.parametrize("case", [c for c in CASES if c[0] in ("OPAUC", "AdaOAM", "SAdaOAM")])
def test_stored_rows_give_the_covariance_products(case, layout, monkeypatch):
    monkeypatch.setattr(pair_gradient, "WIDEST_MATRIX", 2)
    test_kernel_matches_numpy(*case, layout)
