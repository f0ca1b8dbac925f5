from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)


report: "workflow/report/overview.rst"


# The checked config, then the functions that name each family's files and resources.
include: "workflow/rules/common.smk"
include: "workflow/rules/inputs/data.smk"
include: "workflow/rules/inputs/experiments.smk"
include: "workflow/rules/inputs/report.smk"
include: "workflow/rules/inputs/equal_terms.smk"
include: "workflow/rules/inputs/ranking.smk"
include: "workflow/rules/inputs/attack.smk"
include: "workflow/rules/inputs/compare.smk"
# The rules.
include: "workflow/rules/data.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/beyond.smk"
include: "workflow/rules/equal_terms.smk"
include: "workflow/rules/ranking.smk"
include: "workflow/rules/truth.smk"
include: "workflow/rules/speed.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/shards.smk"
# What a run does at its start and end.
include: "workflow/rules/hooks.smk"


rule default:
    default_target: True
    input:
        f"{OUT}/table2.csv",
