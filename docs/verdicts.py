"""Write the manual's result tables from recorded/: `python docs/verdicts.py`.

With a results folder, as in `python docs/verdicts.py results` after `snakemake all`, that run is
recorded first and its figures are copied. Given `results/cpu`, it records the attack.
"""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd

from sparseauc.attack.summary import mean_and_spread
from sparseauc.deploy.tables import to_csv, to_markdown
from sparseauc.experiments.configuration import load_defaults
from sparseauc.experiments.reporting.claims import judge_files, verdict_tables
from sparseauc.experiments.reporting.recorded import record
from sparseauc.experiments.reporting.verdicts import OUTCOMES

ROOT = Path(__file__).parents[1]
CONFIG = load_defaults(ROOT / "config")
PAGE = ROOT / "docs/reproduction.md"


def judged(paper: str, spec: dict, recorded: Path) -> dict:
    """A claim's verdict and cases, from the recorded runs alone."""
    if "files" in spec:
        paths = [recorded / name for name in spec["files"] if (recorded / name).exists()][:1]
    elif "study" in spec:
        paths = [recorded / f"studies/{spec['study']}.parquet"]
    else:
        table = CONFIG["papers"][paper]["tables"].get(spec.get("table"), {})
        names = spec.get("experiments") or [table["experiment"]]
        paths = [recorded / f"runs/{name}.parquet" for name in names]
    return judge_files(paper, spec, list(map(str, paths)), ROOT / "config/published.csv", CONFIG)


def verdicts(paper: str, recorded: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A paper's recorded verdicts and cases, with those that rest on `files` judged anew."""
    claims, cases = (
        pd.read_csv(recorded / paper / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("claims", "cases")
    )
    rows = []
    for spec in CONFIG["claims"][paper].values():
        if "files" in spec:
            rows.append(judged(paper, spec, recorded))
        else:
            (row,) = claims[claims["claim"] == spec["claim"]].to_dict("records")
            rows.append(row | {"cases": cases[cases["claim"] == spec["claim"]].to_dict("records")})
    return verdict_tables(rows)


def _interval(low: float, high: float) -> str:
    digits = 0 if max(abs(low), abs(high)) >= 10 else 3
    return f"{low:+.{digits}f} to {high:+.{digits}f}"


def decisive(verdict: str, cases: pd.DataFrame) -> str:
    """The cases that refute a claim; or the open ones, with intervals and the runs they need."""
    if verdict == "does not hold":
        return "against: " + ", ".join(cases.loc[cases["outcome"] == "against", "case"])
    parts = []
    for case in cases[cases["outcome"] == "open"].itertuples():
        needed = f"{case.runs_to_settle} runs" if case.runs_to_settle else "no number of runs"
        interval = f" ({_interval(float(case.low), float(case.high))}; {needed})"
        parts.append(case.case + interval if verdict == "inconclusive" else case.case)
    return "open: " + ", ".join(parts) if parts else ""


def verdict_page(claims: pd.DataFrame, cases: pd.DataFrame) -> str:
    """A paper's verdicts, as the manual shows them."""
    rows = []
    for claim in claims.to_dict("records"):
        own = cases[cases["claim"] == claim["claim"]]
        rows.append(
            {
                "Claim": claim["claim"],
                "Section": claim["section"],
                "Verdict": claim["verdict"],
                "Cases": "/".join(str(claim[name]) for name in OUTCOMES) if len(own) else "",
                "Datasets": claim["datasets"],
                "Where": decisive(claim["verdict"], own),
            }
        )
    return to_markdown(pd.DataFrame(rows), bold=[(row, "Verdict") for row in range(len(rows))])


def attack(path: Path) -> pd.DataFrame:
    """A row for each attack and budget, from table3_details.csv."""
    runs, published = pd.read_csv(path), pd.read_csv(path.with_name("table3_vs_paper.csv"))
    paper = published[published["setting"].isin(runs["model"])].set_index("method")["published"]
    budgets, rows = CONFIG["claims"]["csht"]["attack"]["budgets"], []
    for (budget, method), own in runs.groupby(["budget", "method"]):
        fooled, mean = own["fooled_pct"], own.mean(numeric_only=True)
        rows.append(
            {
                "Budget": "l∞" if budget == "linf" else "sparse",
                "Attack": method,
                "Fooled %": mean_and_spread(fooled.mean(), fooled.std(), 1),
                "Published": f"{paper[method]:.1f}" if budgets.get(method) == budget else "",
                "Of cats": f"{mean['fooled_cat_pct']:.1f}",
                "Of dogs": f"{mean['fooled_dog_pct']:.1f}",
                "l2": f"{mean['l2']:.0f}",
                "Passes": f"{mean['passes']:.0f}",
                "Late rise": f"{mean['late_rise_pct']:.1f}",
                "At equal passes": f"{mean['equal_passes_fooled_pct']:.1f}",
            }
        )
    return pd.DataFrame(rows)


def texts(recorded: Path = ROOT / "recorded") -> dict[Path, str]:
    """What each generated file should hold."""
    tables = {paper: verdicts(paper, recorded) for paper in CONFIG["claims"]}

    def block(match: re.Match[str]) -> str:
        if read := {"table": pd.read_csv, "attack": attack}.get(match[2]):
            return match[1] + to_markdown(read(recorded / f"{match[3]}.csv")) + match[4]
        return match[1] + verdict_page(*tables[match[3]]) + match[4]

    marked = re.compile(r"(<!-- (verdicts|table|attack): (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = {
        page: marked.sub(block, page.read_text("utf-8"))
        for page in (ROOT / "README.md", ROOT / "docs/attacks.md", PAGE)
    }
    return pages | {
        recorded / paper / f"{name}.csv": to_csv(rows)
        for paper, both in tables.items()
        for name, rows in zip(("claims", "cases"), both, strict=True)
    }


def record_papers(results: Path) -> None:
    record(results, ROOT / "recorded", CONFIG["papers"])
    for paper, name in re.findall(r"\(images/(\w+)-(\w+)\.png\)", PAGE.read_text("utf-8")):
        shutil.copyfile(results / paper / f"{name}.png", ROOT / f"docs/images/{paper}-{name}.png")


def record_attack(results: Path) -> None:
    for name in ("details", "vs_paper", "tuning", "rounds", "passes"):
        shutil.copy(results / f"table3_{name}.csv", ROOT / "recorded/cpu")
    for name in ("passes", "perturbations"):
        shutil.copyfile(results / f"table3_{name}.png", ROOT / f"docs/images/attack_{name}.png")


def main(results: Path | None) -> None:
    if results:
        if (results / "claims.csv").exists():
            record_papers(results)
        elif (results / "table3_details.csv").exists():
            record_attack(results)
        else:
            sys.exit(f"{results} holds neither claims.csv nor table3_details.csv to record.")
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
