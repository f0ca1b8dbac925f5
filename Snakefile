from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)


report: "workflow/report/overview.rst"


# The helpers in common*.smk come first; common.smk loads config/ and checks it.
for rule_file in sorted(
    ROOT.glob("workflow/rules/*.smk"), key=lambda path: ("common" not in path.stem, path.stem)
):

    include: rule_file


rule default:
    default_target: True
    input:
        f"{OUT}/table2.csv",
