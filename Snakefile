from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)


report: "workflow/report/overview.rst"


include: "workflow/rules/common.smk"


rule default:
    default_target: True
    """Table 2 of the CSHT paper."""
    input:
        f"{OUT}/table2.csv",


for rule_file in sorted(ROOT.glob("workflow/rules/*.smk")):
    if rule_file.stem != "common":

        include: rule_file
