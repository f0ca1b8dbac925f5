from contextlib import ExitStack
from functools import cache

import pytest
from browser import chromium
from engines import DIALECTS, database, run_onnx


@pytest.fixture(scope="session")
def databases():
    """Opens each one at its first use, so that a missing one skips only its own tests."""
    with ExitStack() as stack:
        yield cache(lambda dialect: stack.enter_context(database(dialect)))


@pytest.fixture(params=[*DIALECTS, "onnx"])
def engine(request, databases):
    return run_onnx if request.param == "onnx" else databases(request.param)


@pytest.fixture(params=DIALECTS)
def db(request, databases):
    return databases(request.param)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Closed after each module, since Playwright's event loop would hinder other tests."""
    with chromium(tmp_path_factory.mktemp("chromium")) as opened:
        yield opened
