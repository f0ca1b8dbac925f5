"""A tiny project in a temporary folder, and Snakemake run on it as a user would."""

import copy
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from sparseauc.experiments.configuration import check_config, load_defaults
from sparseauc.experiments.protocol import merged

ROOT = Path(__file__).parents[2]


@cache
def _defaults():
    return load_defaults(ROOT / "config")


def configured(given, typed=None, arguments=()):
    """The config and the experiments, as the Snakefile resolves them."""
    config = merged(copy.deepcopy(_defaults()), given)
    return config, check_config(config, ROOT / "workflow/schemas", given, typed, arguments)


def ring_csv(rows=240, positives=60, seed=0):
    """Positives inside a ring of negatives: only a nonlinear model can rank them."""
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    radius = np.linalg.norm(X[:, :2], axis=1)
    y = radius < np.sort(radius)[positives]
    return pd.DataFrame(X, columns=list("abcd")).assign(y=y.astype(int)).to_csv(index=False)


def ring_entry(**changes):
    entry = {"format": "table", "files": ["ring.csv"], "rows": 240, "features": 4, "positive": [1]}
    return entry | changes


class Project:
    def __init__(self, folder, root=ROOT, **config):
        self.folder, self.root = Path(folder), root
        self.variables = {}
        (self.folder / "data").mkdir(parents=True)
        (self.folder / "data/ring.csv").write_text(ring_csv())
        self.config = {
            "data_dirs": ["data"],
            "offline": True,
            "catalogue": {"ring": ring_entry()},
            "datasets": ["ring"],
            "methods": ["SPAM-L2", "CSHT"],
            "seeds": [0, 1],
            "fourier": {"bandwidth": [0.5, 1]},
            "tuning": {"folds": 3},
            "grids": {"CSHT": {"step": [0.1, 0.25]}, "SPAM-L2": {"step": [1, 1e12], "l2": 0}},
        } | config

    def command(self, *arguments):
        (self.folder / "tiny.yaml").write_text(yaml.safe_dump(self.config))
        return [
            sys.executable,
            "-m",
            "snakemake",
            "-s",
            str(self.root / "Snakefile"),
            "--configfile",
            "tiny.yaml",
            "--cores",
            "2",
            *arguments,
        ]

    @property
    def environment(self):
        return (
            os.environ
            | {"PYTHONPATH": str(self.root / "src"), "no_proxy": "127.0.0.1"}
            | self.variables
        )

    def run(self, *arguments, succeeds=True):
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def planned_fits(self, *targets):
        """The (dataset, method) pairs that a run would tune, fit or study now."""
        plan = self.run("-n", *targets)
        return set(re.findall(r"wildcards: \w+=\w+, dataset=(\S+), method=([^\s,]+)", plan))

    def table(self, name="table2"):
        return pd.read_csv(self.folder / f"results/{name}.csv", index_col="dataset")

    def aucs(self):
        runs = pd.read_parquet(self.folder / "results/runs.parquet")
        return runs.set_index(["experiment", "dataset", "method", "seed"])["auc"].to_dict()
