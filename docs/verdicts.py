"""Put a run's verdicts and main figures into reproduction.md: `python docs/verdicts.py results`."""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd

from sparseauc.deploy.tables import to_markdown

DOCS = Path(__file__).parent


def main(results: Path) -> None:
    """Fill each `<!-- verdicts: paper -->` block, and copy each `images/paper-figure.png`.

    A paper that was not run keeps what the page has.
    """
    page = DOCS / "reproduction.md"
    claims = {path.parent.name: pd.read_csv(path) for path in results.glob("*/claims.csv")}
    if not claims:
        sys.exit(f"{results} holds no <paper>/claims.csv. Run a paper's target first.")

    def block(match: re.Match[str]) -> str:
        if match[2] not in claims:
            return match[0]
        rows = claims[match[2]][["claim", "verdict", "evidence"]]
        bold = [(row, "Verdict") for row in range(len(rows))]
        return match[1] + to_markdown(rows.rename(columns=str.capitalize), bold=bold) + match[3]

    text = page.read_text(encoding="utf-8")
    text = re.sub(r"(<!-- verdicts: (\w+) -->\n).*?(<!-- end -->)", block, text, flags=re.DOTALL)
    for paper, name in re.findall(r"\(images/(\w+)-(\w+)\.png\)", text):
        if paper in claims:
            shutil.copyfile(results / paper / f"{name}.png", DOCS / f"images/{paper}-{name}.png")
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "results"))
