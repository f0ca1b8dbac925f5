"""Each guide of docs/guides is followed in an empty folder, and prints what its page shows.

- A block of `sh` is run by Bash, and one of `python` as a script. Blocks share only their files.
- A block of `text` is an excerpt of what the last such block printed. Its lines must follow one
  another there, except that `...` stands for any lines or, within a line, for any words.
- A block below `<!-- file: NAME -->` is saved under that name.
- A block below `<!-- not run -->`, such as one that installs a package, is passed over.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

GUIDES = sorted((Path(__file__).parents[1] / "docs/guides").glob("*.md"))
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PROGRAMS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def plain_lines(text):
    """The lines that hold words, with one space between their words."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def is_excerpt(shown, printed):
    patterns = [
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in plain_lines(shown)
    ]
    lines = "".join(f"{line}\n" for line in plain_lines(printed))
    return re.search("^" + "".join(patterns), lines, re.MULTILINE) is not None


def run(language, code, folder):
    """What a block prints, on both streams."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [*PROGRAMS[language], code],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{code}\nended with status {done.returncode}:\n{done.stdout}"
    return done.stdout


def follow(guide, folder):
    """Run a guide's blocks, and give each excerpt with what was printed in its place."""
    excerpts, printed = [], ""
    for remark, language, body in BLOCK.findall(guide):
        if remark == "not run":
            continue
        if remark.startswith("file: "):
            path = folder / remark.removeprefix("file: ")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(body, encoding="utf-8")
        elif language == "text":
            excerpts.append((body, printed))
        else:
            assert language in PROGRAMS, f"Mark this block as a file, or as not run:\n{body}"
            printed = run(language, body, folder)
    return excerpts


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_guide_prints_what_it_shows(guide, tmp_path):
    excerpts = follow(guide.read_text(encoding="utf-8"), tmp_path)
    faults = [
        f"The guide shows:\n{shown}\nbut this was printed:\n{printed}"
        for shown, printed in excerpts
        if not is_excerpt(shown, printed)
    ]
    assert excerpts, "The guide shows no output."
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("Rows: 686\nAUC: 0.71 (0.66 to 0.75)", True),
        ("Rows: 686\n...\nSaved ...", True),
        ("AUC: 0.72 (0.66 to 0.75)", False),
        ("Rows: 68", False),
        ("686", False),
        ("Rows: 686\nSaved page.html", False),
        ("Saved page.html\n...\nRows: 686", False),
    ],
)
def test_an_excerpt_has_whole_lines_in_their_order(shown, expected):
    printed = "Rows:   686\n\nAUC: 0.71 (0.66 to 0.75)\nSaved page.html"
    assert is_excerpt(shown, printed) is expected


def test_blocks_share_their_files_and_a_failed_command_fails_the_guide(tmp_path):
    guide = (
        "<!-- not run -->\n```sh\nexit 1\n```\n"
        "<!-- file: data/rows.csv -->\n\n```csv\na,b\n```\n"
        "```sh\ncat data/rows.csv\n```\nIt prints:\n```text\nb,a\n```\n"
    )
    assert follow(guide, tmp_path) == [("b,a\n", "a,b\n")]
    with pytest.raises(AssertionError, match="status 1"):
        follow("```sh\nfalse\ntrue\n```\n", tmp_path)
