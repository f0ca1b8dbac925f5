"""The manual's Python examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    program = "\n".join(examples(page))
    if "torch" in program:
        pytest.importorskip("torch")
    (tmp_path / "example.py").write_text(program)
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_relative_links_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_has_a_verdict_on_every_claim():
    import yaml

    manual = (ROOT / "docs/reproduction.md").read_text().replace("\\", "")
    papers = yaml.safe_load((ROOT / "config/claims.yaml").read_text())["claims"]
    claims = [spec["claim"] for specs in papers.values() for spec in specs.values()]
    assert [claim for claim in claims if f"| {claim} | **" not in manual] == []


def test_the_readmes_card_is_what_its_example_prints(capsys):
    exec(examples(ROOT / "README.md")[0], {})
    assert f"```text\n{capsys.readouterr().out}```" in (ROOT / "README.md").read_text()
