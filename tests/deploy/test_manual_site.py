"""The built manual, in a browser without a network."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sparseauc.cli import main

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("manual")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("myst_parser")
    folder = tmp_path_factory.mktemp("site")
    subprocess.run(
        [sys.executable, "-m", "sphinx", "-q", "-c", "docs", ".", folder], cwd=ROOT, check=True
    )
    return folder


@pytest.mark.parametrize("package", ["sparseauc", "sparseauc.solvers", "sparseauc.attack"])
def test_every_public_name_has_a_page(site, package):
    pages = {page.stem for page in site.glob("docs/reference/generated/*.html")}
    names = {f"{package}.{name}" for name in importlib.import_module(package).__all__}
    assert names - pages == set()


@pytest.mark.parametrize("verb", ["fit", "predict", "explain", "monitor", "export"])
def test_every_option_is_in_the_reference(site, verb, capsys):
    with pytest.raises(SystemExit):
        main([verb, "--help"])
    options = re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    page = (site / "docs/reference/command-line.html").read_text(encoding="utf-8")
    assert "--output" in options
    assert [option for option in options if f">{option}<" not in page] == []


def test_no_page_loads_anything_from_the_network(site):
    loads = re.compile(r"""(<link[^>]*href=|\bsrc=|url\(|@import )["']?(https?:)?//""")
    files = [*site.rglob("*.html"), *site.rglob("*.css")]
    assert [file.name for file in files if loads.search(file.read_text(encoding="utf-8"))] == []


def test_the_search_finds_prose_and_the_api(site, browser):
    tab = browser.open(site / "index.html")
    tab.wait_for_url("**/docs/index.html")
    for words, page in [("late labels", "monitoring.html"), ("from_card", "Scorecard.html")]:
        tab.fill(".sidebar-search", words)
        with tab.expect_navigation():
            tab.press(".sidebar-search", "Enter")
        tab.wait_for_selector("text=Search finished")
        assert tab.locator(f"#search-results a[href*='{page}']").count() > 0


def test_no_page_is_wider_than_a_phone(site, browser):
    pages = [*site.glob("*.html"), *site.glob("docs/*.html"), *site.glob("docs/*/*.html")]
    pages += site.glob("docs/reference/generated/sparseauc.S*.html")
    pages.remove(site / "index.html")  # it only redirects
    width = "document.documentElement.scrollWidth"
    assert [page.name for page in pages if browser.open(page, "phone").evaluate(width) > 390] == []
