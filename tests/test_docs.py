"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import sparseauc

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))  # test_guides.py runs their examples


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


@pytest.mark.parametrize("page", [*PAGES, *GUIDES], ids=lambda p: p.name)
def test_relative_links_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_map_of_the_code_names_real_files_and_every_layer():
    page = (ROOT / "CONTRIBUTING.md").read_text()
    folders = [ROOT, ROOT / "src/sparseauc"]
    files = re.findall(r"`([\w/]+\.py)`", page)
    assert files
    assert [file for file in files if not any((f / file).exists() for f in folders)] == []
    packages = [path.parent.name for path in ROOT.glob("src/sparseauc/*/__init__.py")]
    assert [name for name in packages if f"`{name}`" not in page] == []


def test_every_file_states_the_same_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert project["version"] == citation["version"] == sparseauc.__version__


def test_the_readmes_card_is_what_its_example_prints(capsys):
    exec(examples(ROOT / "README.md")[0], {})
    assert f"```text\n{capsys.readouterr().out}```" in (ROOT / "README.md").read_text()


def test_the_manuals_results_are_the_recorded_ones():
    """If not, run `python docs/verdicts.py`."""
    generated = runpy.run_path(str(ROOT / "docs/verdicts.py"))
    texts, manual = generated["texts"](), (ROOT / "docs/reproduction.md").read_text()
    assert [path.name for path, text in texts.items() if path.read_text() != text] == []
    assert "<!-- table: csht/table2 -->" in (ROOT / "README.md").read_text()
    assert re.findall(r"<!-- verdicts: (\w+)", manual) == list(generated["CONFIG"]["claims"])
