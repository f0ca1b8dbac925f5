"""Write the manual's result tables from recorded/: `python docs/verdicts.py`.

With a results folder, as in `python docs/verdicts.py results` after `snakemake all`, that run is
recorded first and its figures are copied. So is the attack, if the folder holds cpu/.
"""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd

from sparseauc.deploy.tables import to_csv, to_markdown
from sparseauc.experiments.configuration import load_defaults
from sparseauc.experiments.reporting.claims import judge_files
from sparseauc.experiments.reporting.recorded import record

ROOT = Path(__file__).parents[1]
CONFIG = load_defaults(ROOT / "config")
PAGE = ROOT / "docs/reproduction.md"


def verdicts(paper: str, recorded: Path) -> pd.DataFrame:
    """A paper's recorded verdicts, with those that rest on `files` judged anew."""
    rows = pd.read_csv(recorded / paper / "claims.csv").set_index("claim", drop=False)
    published, fresh = ROOT / "config/published.csv", []
    for spec in CONFIG["claims"][paper].values():
        if "files" in spec:
            paths = [str(recorded / name) for name in spec["files"] if (recorded / name).exists()]
            fresh.append(judge_files(paper, spec, paths[:1], published, CONFIG))
        else:
            fresh.append(rows.loc[spec["claim"]].to_dict())
    return pd.DataFrame(fresh)


def attack(path: Path) -> pd.DataFrame:
    """A row for each attack and budget, from table3_details.csv."""
    runs, published = pd.read_csv(path), pd.read_csv(path.with_name("table3_vs_paper.csv"))
    paper = published[published["setting"].isin(runs["model"])].set_index("method")["published"]
    budgets, rows = CONFIG["claims"]["csht"]["attack"]["budgets"], []
    for (budget, method), own in runs.groupby(["budget", "method"]):
        fooled, mean = own["fooled_pct"], own.mean(numeric_only=True)
        spread = f"±{fooled.std():.1f}" if len(own) > 1 else " (one seed)"
        rows.append(
            {
                "Budget": "l∞" if budget == "linf" else "sparse",
                "Attack": method,
                "Fooled %": f"{fooled.mean():.1f}{spread}",
                "Published": f"{paper[method]:.1f}" if budgets.get(method) == budget else "",
                "Of cats": f"{mean['fooled_cat_pct']:.1f}",
                "Of dogs": f"{mean['fooled_dog_pct']:.1f}",
                "l2": f"{mean['l2']:.0f}",
                "Passes": f"{mean['passes']:.0f}",
            }
        )
    return pd.DataFrame(rows)


def texts(recorded: Path = ROOT / "recorded") -> dict[Path, str]:
    """What each generated file should hold."""
    judged = {paper: verdicts(paper, recorded) for paper in CONFIG["claims"]}

    def block(match: re.Match[str]) -> str:
        if read := {"table": pd.read_csv, "attack": attack}.get(match[2]):
            return match[1] + to_markdown(read(recorded / f"{match[3]}.csv")) + match[4]
        rows = judged[match[3]].astype(str)
        cases = (rows["for"] + "/" + rows["against"] + "/" + rows["open"]).replace("0/0/0", "")
        shown = rows.assign(cases=cases)[["claim", "verdict", "cases", "datasets"]]
        bold = [(row, "Verdict") for row in range(len(rows))]
        return match[1] + to_markdown(shown.rename(columns=str.capitalize), bold=bold) + match[4]

    marked = re.compile(r"(<!-- (verdicts|table|attack): (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = {
        page: marked.sub(block, page.read_text("utf-8"))
        for page in (ROOT / "README.md", ROOT / "docs/attacks.md", PAGE)
    }
    return pages | {recorded / name / "claims.csv": to_csv(rows) for name, rows in judged.items()}


def main(results: Path | None) -> None:
    if results:
        if not (results / "claims.csv").exists():
            sys.exit(f"{results} holds no claims.csv. Run `snakemake all` first.")
        record(results, ROOT / "recorded", CONFIG["papers"])
        for paper, name in re.findall(r"\(images/(\w+)-(\w+)\.png\)", PAGE.read_text("utf-8")):
            shutil.copyfile(
                results / paper / f"{name}.png", ROOT / f"docs/images/{paper}-{name}.png"
            )
        if (cpu := results / "cpu").exists():
            (ROOT / "recorded/cpu").mkdir(exist_ok=True)
            for name in ("details", "vs_paper", "tuning", "rounds"):
                shutil.copy(cpu / f"table3_{name}.csv", ROOT / "recorded/cpu")
            for name in ("passes", "perturbations"):
                shutil.copyfile(cpu / f"table3_{name}.png", ROOT / f"docs/images/attack_{name}.png")
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
