"""Sphinx's settings. In the repository's root, `sphinx-build -W -c docs . site` builds the manual.

The source folder is the whole repository, so that a link to the README or to a config file is
written the same way for the site as for plain Markdown.
"""

import re
from pathlib import Path

from pygments.lexers import TextLexer

from sparseauc import __version__

project = "sparseauc"
release = __version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_argparse_cli",
]

root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "data", "results", "site", "docs/templates"]
templates_path = [str(Path(__file__).parent / "templates")]
default_role = "code"
highlight_language = "none"
smartquotes = False  # they would turn the two hyphens of an option into a dash
myst_heading_anchors = 4

# The reference has a page for each name in a package's `__all__`.
autosummary_ignore_module_all = False
autosummary_imported_members = True
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"  # each docstring states its types in words
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"sparseauc {release}"
html_additional_pages = {"index": "redirect.html"}
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False


def add_navigation(app, docname, source):
    """Make the sidebar from the first page: a heading for each section, over its listed links."""
    if docname != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        links = re.findall(r"^- \[(.+?)\]\((.+?)\)", section, re.MULTILINE)
        entries = "".join(f"{title} <{path}>\n" for title, path in links)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def skip_metadata_routing(app, what, name, member, skip, options):
    """Leave out the methods that scikit-learn generates, which its own manual describes."""
    return True if re.fullmatch(r"set_\w+_request|get_metadata_routing", name) else None


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_metadata_routing)
