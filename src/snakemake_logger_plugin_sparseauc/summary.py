"""What a run prints: a few lines of progress, and its results at the end."""

import re
import textwrap
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

_WIDTH = 110
_SHOWN = ("table", "table2", "paper_claims", "claim")  # the rules whose tables are printed


class Progress:
    """Reports each further tenth of the jobs, so a long run prints no more than a short one."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self.show, self.started, self.tenths = show, time.monotonic(), 0

    def update(self, done: int, total: int) -> None:
        """Note that `done` jobs have finished. `total` may grow, as after a download."""
        if (tenths := 10 * done // max(total, 1)) != self.tenths:
            self.tenths, elapsed = tenths, timedelta(seconds=round(time.monotonic() - self.started))
            self.show(f"{done} of {total} jobs done ({elapsed})")


def _unescaped(markdown: str) -> str:
    """Plain text, in which a star stands for bold."""
    return re.sub(r"\\(.)", r"\1", re.sub(r"^\*\*(.*)\*\*$", r"\1*", markdown))


def table_lines(path: str | Path) -> list[str]:
    """A table in Markdown, in aligned columns, above its caption."""
    grid, _, caption = Path(path).read_text(encoding="utf-8").partition("\n\n")
    header, _, *body = (line[2:-2].split(" | ") for line in grid.splitlines())
    rows = [list(map(_unescaped, row)) for row in [header, *body]]
    if header[-1] == "evidence":  # too long for a column
        rows = [[verdict, claim] for _, claim, verdict, *_ in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines + textwrap.wrap(_unescaped(caption).replace("Bold:", "Starred:"), _WIDTH)


def _by_stem(paths: Iterable[str]) -> list[str]:
    """`a.csv` and `a.md` as `a.{csv,md}`."""
    names = []
    for stem, group in groupby(sorted(map(Path, paths)), lambda path: path.with_suffix("")):
        first, *others = own = list(group)
        suffixes = ",".join(path.suffix[1:] for path in own)
        names.append(f"{stem}.{{{suffixes}}}" if others else str(first))
    return names


def closing_lines(jobs: Sequence[Any], notes: Sequence[str]) -> list[str]:
    """The tables that the finished `jobs` built, the paths of their results, and the `notes`."""
    outputs = [(job.rule_name, str(path)) for job in jobs for path in job.output]
    # Table 2's copy at the top of the folder stands for the original.
    copied = {str(path) for job in jobs if job.rule_name == "table2" for path in job.input}
    tables = {path for rule, path in outputs if rule in _SHOWN and path.endswith(".md")}
    lines = []
    for path in sorted(tables - copied, key=lambda path: (path.endswith("claims.md"), path)):
        lines += ["", str(Path(path).with_suffix(".csv")), *table_lines(path)]
    if written := _by_stem(path for _, path in outputs if "/work/" not in path):
        lines += ["", "Wrote:", *(f"  {name}" for name in written)]
    return [*lines, "", *notes] if notes else lines


def failure(rule: str, logs: Sequence[str | Path]) -> str:
    """A failed job with the cause that it logged. On a cluster, the job's own console is lost."""
    text = "".join(Path(log).read_text(errors="replace") for log in logs if Path(log).is_file())
    stated = re.findall(r"^[\d :,-]+ (Error: .*)", text, re.MULTILINE)
    crashed = text.splitlines()[-1:] if "Traceback (most recent call last)" in text else []
    cause = (stated or crashed or ["It logged no cause, so it may have been killed."])[-1]
    return f"\nA `{rule}` job failed; its log is {', '.join(map(str, logs)) or 'missing'}.\n{cause}"
