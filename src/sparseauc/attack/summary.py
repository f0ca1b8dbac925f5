"""From stored logit gaps and perturbations to the figures in the tables. Needs no torch."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.attack.fingerprints import network_difference
from sparseauc.attack.images import read_perturbations
from sparseauc.attack.plan import (
    AttackConfig,
    AttackRun,
    budget_limits,
    candidates,
    planned_runs,
    search_settings,
    seeds_of,
)
from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.core.auc import roc_auc

RUN = ["model", "method", "budget", "seed"]
# A curve is flat if the second half of the run fools at most this many more tuning images in 100.
FLAT_POINTS = 2
# The columns that the tables read even when no network is available.
_READ_WITHOUT_RUNS = (
    "fooled_pct", "equal_passes_fooled_pct", "late_rise_pct", "on_edge", "network_difference"
)  # fmt: skip


def measure(labels: NDArray, clean: NDArray, gaps: NDArray, deltas: NDArray) -> dict[str, float]:
    """Effects are means over a run's perturbations, one per row of `gaps`; norms are maxima.

    An image is fooled when its prediction changes, whether or not that was right before.
    """
    fooled = (gaps > 0) != (clean > 0)
    flat = np.abs(deltas.reshape(len(deltas), -1).astype(np.float64))
    return {
        "clean_accuracy_pct": 100 * float(np.mean((clean > 0) == labels)),
        "clean_auc": roc_auc(labels, clean),
        "fooled_pct": 100 * fooled.mean(),
        "fooled_class0_pct": 100 * fooled[:, labels == 0].mean(),
        "fooled_class1_pct": 100 * fooled[:, labels == 1].mean(),
        "auc": float(np.mean([roc_auc(labels, row) for row in gaps])),
        "l0": np.count_nonzero(flat, axis=1).max(),
        "l2": np.linalg.norm(flat, axis=1).max(),
        "linf": flat.max(),
    }


def run_of(path: str) -> dict[str, Any]:
    """The model, method, budget and seed that a search or an evaluation belongs to."""
    run = read_metadata(path)["run"]
    return dict(zip(RUN, (run["model"], run["row"], run["budget"], int(run["seed"])), strict=True))


def clean_scores(paths: Sequence[str]) -> dict[str, Frame]:
    """Each network's labels and clean logit gaps on the evaluation images."""
    frames = {read_metadata(path)["model"]: read_table(path).to_pandas() for path in paths}
    return {model: frame[frame["split"] == "evaluate"] for model, frame in frames.items()}


def attacked_gaps(path: str, images: int, column: str = "gap") -> NDArray:
    """What an evaluation stored, of shape (samples, images)."""
    return np.array(read_table(path)[column]).reshape(-1, images)


def on_edge(trials: Sequence[Mapping[str, Any]], chosen: int) -> list[str]:
    """The settings, of those with three values or more, whose least or greatest value won."""
    won, every = trials[chosen]["settings"], [trial["settings"] for trial in trials]
    tried = {
        key: sorted(s[key] for s in every if key in s and s | {key: won[key]} == won) for key in won
    }
    return [key for key, own in tried.items() if len(own) > 2 and won[key] in (own[0], own[-1])]


def late_rise(curve: Sequence[Mapping[str, float]]) -> float:
    """The points by which the share of tuning images fooled rose in the second half of a run."""
    passes, fooled = ([point[key] for point in curve] for key in ("passes", "fooled"))
    halfway = np.interp(passes[-1] / 2, [0, *passes], [0, *fooled])
    return 100 * float(fooled[-1] - halfway)


def details(searches: Sequence[str], evaluations: Sequence[str], clean: Sequence[str]) -> Frame:
    """A row for each run. A search that attacked another network than `clean`'s is refused."""
    before, rows = clean_scores(clean), []
    clean_files = {read_metadata(path)["model"]: path for path in clean}
    for search, evaluation in zip(searches, evaluations, strict=True):
        run, metadata = run_of(search), read_metadata(search)
        difference = network_difference(search, clean_files[run["model"]])
        labels, gaps = (before[run["model"]][name].to_numpy() for name in ("label", "gap"))
        after = early = attacked_gaps(evaluation, len(labels))
        if metadata.get("early_passes"):
            early = attacked_gaps(evaluation, len(labels), "early_gap")
        trial = metadata["trials"][metadata["chosen"]]
        effort = {
            "equal_passes_fooled_pct": 100 * np.mean((early > 0) != (gaps > 0)),
            "passes": trial["passes"],
            "late_rise_pct": late_rise(trial["curve"]),
            "trials": len(metadata["trials"]),
            "on_edge": " ".join(on_edge(metadata["trials"], metadata["chosen"])),
            "device": metadata["device"],
            "cpu": metadata.get("cpu"),
            "gpu": metadata.get("gpu"),
            "torch": metadata["versions"]["torch"],
            "precision": metadata["precision"],
            "network_difference": difference,
            "settings": json.dumps(trial["settings"]),
        }
        rows.append(run | measure(labels, gaps, after, read_perturbations(search)) | effort)
    return pd.DataFrame(rows, columns=None if rows else [*RUN, *_READ_WITHOUT_RUNS])


def with_class_names(runs: Frame, classes: Sequence[str]) -> Frame:
    """`details` as it is written: rounded, and with each class's name in its column."""
    names = {f"fooled_class{at}_pct": f"fooled_{name}_pct" for at, name in enumerate(classes)}
    return runs.rename(columns=names).round(4)


def still_rising(runs: Frame) -> Frame:
    """The rows whose curve is not flat, with the mean `late_rise_pct` of their seeds."""
    rises = runs.groupby(RUN[:3], sort=False, as_index=False)["late_rise_pct"].mean()
    return rises[rises["late_rise_pct"] > FLAT_POINTS]


def search_notes(attack: AttackConfig, runs: Frame, rows: Sequence[AttackRun]) -> list[str]:
    """Which of a table's `rows` might gain from a wider grid, or from more passes."""
    shown = runs.loc[[key in rows for key in zip(runs["method"], runs["budget"], strict=True)]]

    def name(row: Any) -> str:
        return f"{row.method} ({row.model}, {describe_budget(attack, row.budget)})"

    edges = shown[shown["on_edge"] != ""].itertuples()
    lines = [f"{name(row)} won on its grid's edge: {row.on_edge}." for row in edges]
    lines += [
        f"{name(row)} may gain from more passes: on the tuning images, its seeds rose by a mean of "
        f"{row.late_rise_pct:.1f} points in the second half of their runs."
        for row in still_rising(shown).itertuples()
    ]
    return list(dict.fromkeys(lines))


def trial_tables(searches: Sequence[str]) -> tuple[Frame, Frame]:
    """A row for each setting tried, and a row for each round of each."""
    trials, rounds = [], []
    for path in searches:
        run, metadata = run_of(path), read_metadata(path)
        for number, trial in enumerate(metadata["trials"]):
            key = run | {"trial": number}
            outcome = {
                "tuning_fooled_pct": None
                if trial["diverged"]
                else 100 * trial["curve"][-1]["fooled"],
                "passes": trial["passes"],
                "diverged": trial["diverged"],
                "chosen": number == metadata["chosen"],
                "settings": json.dumps(trial["settings"]),
            }
            trials.append(key | outcome)
            rounds += [key | {"round": at} | part for at, part in enumerate(trial["rounds"], 1)]
    return tuple(pd.DataFrame(rows, columns=None if rows else RUN) for rows in (trials, rounds))


def progress(searches: Sequence[str]) -> Frame:
    """A row for each time that the tuning images were scored during a chosen run."""
    rows = []
    for path in searches:
        run, metadata = run_of(path), read_metadata(path)
        for mark, point in enumerate(metadata["trials"][metadata["chosen"]]["curve"], 1):
            fooled = {"passes": point["passes"], "tuning_fooled_pct": 100 * point["fooled"]}
            rows.append(run | {"mark": mark} | fooled)
    return pd.DataFrame(rows, columns=[*RUN, "mark", "passes", "tuning_fooled_pct"])


def over_seeds(runs: Frame, model: str, run: AttackRun) -> tuple[float, float]:
    """Mean and standard deviation of the fooling ratio. NaN where there are too few seeds."""
    own = (runs["model"] == model) & (runs["method"] == run.method) & (runs["budget"] == run.budget)
    values = runs.loc[own, "fooled_pct"].astype(float)
    return values.mean(), values.std()


def describe_budget(attack: AttackConfig, budget: str) -> str:
    """A budget's limits, in words."""
    limits = budget_limits(attack, budget)
    if "linf" in limits:
        return f"l∞ ≤ {limits['linf']:g}"
    return f"l2 ≤ {limits['l2']:.0f}, l0 ≤ {limits['k']}"


def mean_and_spread(mean: float, std: float, digits: int = 2) -> str:
    """A cell of a table, such as "42.50±1.20"."""
    if np.isnan(mean):
        return "unavailable"
    spread = " (one seed)" if np.isnan(std) else f"±{std:.{digits}f}"
    return f"{mean:.{digits}f}{spread}"


def fooling_table(attack: AttackConfig, runs: Frame, rows: Sequence[AttackRun]) -> Frame:
    """The paper's layout: a row for each attack and a column for each network."""
    return pd.DataFrame(
        {"attack": run.method, "budget": describe_budget(attack, run.budget)}
        | {model: mean_and_spread(*over_seeds(runs, model, run)) for model in attack["models"]}
        for run in rows
    )


def _verdict(attack: AttackConfig, difference: float) -> str:
    splits, whole = attack["splits"], attack["finetune"]["backbone_rate"] > 0
    # Fewer evaluation images than the paper's 5,000 change the sampling error alone.
    if (attack["side"], splits["fit"]) != (224, 1000) or splits["evaluate"] < 1000 or not whole:
        return "not comparable"
    return "matches" if abs(difference) <= 2 else "higher" if difference > 0 else "lower"


def versus_paper(
    attack: AttackConfig, published: Frame, runs: Frame, rows: Sequence[AttackRun]
) -> Frame:
    """Each published cell beside the measured one. Another network never stands in for one."""
    table3 = published[(published["paper"] == "csht") & (published["table"].astype(str) == "3")]
    models, by_method = attack["models"], {run.method: run for run in rows}
    spelling = {model.lower(): model for model in models}
    own_images = attack["images"]["path"]
    cells = {
        (spelling.get(cell.setting.lower(), cell.setting), cell.method): (cell.mean, cell.std)
        for cell in table3.itertuples()
        if not own_images
    }
    lines = []
    for model, method in dict.fromkeys([*cells, *((m, r) for m in models for r in by_method)]):
        theirs, their_std = cells.get((model, method), (np.nan, np.nan))
        ours, our_std = over_seeds(runs, model, by_method.get(method, AttackRun(method, "")))
        if np.isnan(ours):
            verdict = "unavailable" if model in models and method in by_method else "not run"
        else:
            verdict = "not in the paper" if np.isnan(theirs) else _verdict(attack, ours - theirs)
        figures = theirs, ours, ours - theirs, verdict, their_std, our_std
        lines.append((own_images or "Cat&Dog", method, *figures, "fooling_ratio_pct", model))
    columns = "dataset method published measured difference verdict published_std measured_std"
    return pd.DataFrame(lines, columns=[*columns.split(), "metric", "setting"])


def protocol(attack: AttackConfig, images: Mapping[str, Any] | None) -> str:
    """The conditions of a table, in words. `images` is the metadata of a split."""
    splits, side = attack["splits"], attack["side"]
    trained = "all layers" if attack["finetune"]["backbone_rate"] else "the head only"
    text = (
        f"Fooling ratio (%) at {side}×{side} pixels. Images: "
        f"{splits['finetune']} to fine-tune {trained}, {splits['fit']} to fit, {splits['tune']} "
        f"to tune, {splits['evaluate']} to evaluate (the paper: 1000 to fit, 5000 to evaluate, "
        "3 seeds)."
    )
    rows = planned_runs(attack)["paper"]
    passes = (f"{run.method} {search_settings(attack, run).get('passes', 0)}" for run in rows)
    seeds = (f"{run.method} {len(seeds_of(attack, run))}" for run in rows)
    tried = (f"{run.method} {len(candidates(search_settings(attack, run)))}" for run in rows)
    text += f" Passes allowed to a whole run: {', '.join(passes)}."
    text += f" Seeds: {', '.join(seeds)}. Settings tried: {', '.join(tried)}."
    if images:
        text += (
            f" Read from {', '.join(images['sources'])}; skipped {len(images['corrupt'])} corrupt "
            f"and {images['repeated']} repeated."
        )
    return text
