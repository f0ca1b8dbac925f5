"""Digests follow what code really imports."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = {
    "plug/__init__.py": "",
    "plug/solver.py": "from . import near\nimport plug.dotted\ndef f(): from .deep.late import x\n",
    "plug/near.py": "import beside\nimport numpy\n",
    "plug/dotted.py": "",
    "plug/deep/__init__.py": "",
    "plug/deep/late.py": "from ..shared import x\n",
    "plug/shared.py": "x = 1\n",
    "plug/unused.py": "",
    "beside.py": "",
}


def test_every_imported_file_counts_and_no_other(tmp_path):
    for name, source in PACKAGE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    program = f"""
from sparseauc.core.digests import source_digest
last = source_digest("plug.solver")
for name in {[name for name in PACKAGE if "__init__" not in name]}:
    with open(name, "a") as file:
        file.write("edited = True")
    source_digest.cache_clear()
    if last == (last := source_digest("plug.solver")):
        print(name)
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["plug/unused.py"]


def test_a_short_name_leads_to_the_file_that_defines_it(tmp_path):
    from sparseauc.core.digests import _imported

    (tmp_path / "user.py").write_text("from sparseauc import roc_auc")
    assert [path.name for path in _imported(tmp_path / "user.py")] == ["auc.py"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("workflow/rules/*.smk")), ids=lambda p: p.stem)
def test_each_rule_reruns_on_its_own_script(path):
    for rule in re.findall(r"(?m)^rule \w+:\n(?:    .*\n)+", path.read_text()):
        assert re.findall(r'code\("(.+?)"\)', rule) == re.findall(r"scripts/(.+)\.py", rule), rule
