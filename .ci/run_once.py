"""A pytest plug-in that leaves out the tests that have passed earlier in the same run of CI."""

import os
from pathlib import Path

import pytest

PASSED = Path(os.environ["PASSED_TESTS"])


@pytest.hookimpl(trylast=True)  # after xdist has added each test's group to its id
def pytest_collection_modifyitems(items):
    passed = set(PASSED.read_text().splitlines()) if PASSED.exists() else set()
    items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter):
    with PASSED.open("a") as file:
        for report in terminalreporter.stats.get("passed", []):
            print(report.nodeid, file=file)
