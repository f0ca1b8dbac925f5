"""Draw the perturbations, images before and after, and the fooling ratio against k and passes."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from sparseauc.attack import summary
from sparseauc.attack.images import Images, read_perturbations
from sparseauc.attack.plan import AttackConfig, AttackRun, planned_runs
from sparseauc.core.arrays import Frame
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.plots.style import log_axis, panels, save, slot_style

EXAMPLES = 4
# (network, run) -> the first seed's search and evaluation
Files = dict[tuple[str, AttackRun], tuple[str, str]]


def show(axis: Axes, pixels: NDArray, title: str) -> None:
    axis.imshow(np.clip(pixels, 0, 255).round().astype(np.uint8), interpolation="nearest")
    axis.set(xticks=[], yticks=[])
    axis.set_title(title, fontsize=8)


def blank(message: str) -> Figure:
    figure, axes = panels(1, 1)
    axes[0, 0].text(0.5, 0.5, message, ha="center")
    axes[0, 0].set_axis_off()
    return figure


def first_sample(path: str) -> NDArray:
    return read_perturbations(path)[0].transpose(1, 2, 0)


def perturbations(attack: AttackConfig, models: list[str], files: Files) -> Figure:
    planned = planned_runs(attack)
    runs = list(dict.fromkeys(planned["paper"] + planned["equal"]))
    columns = min(5, len(runs))
    lines = -(-len(runs) // columns)
    figure, axes = panels(lines * len(models), columns, width=1.75, height=2)
    for axis in axes.flat:
        axis.set_axis_off()
    for model, block in zip(models, axes.reshape(len(models), -1), strict=True):
        for axis, one in zip(block, runs, strict=False):
            delta = first_sample(files[model, one][0])
            # A few large entries would otherwise leave the rest grey.
            scale = np.quantile(np.abs(delta[delta != 0]), 0.99) if delta.any() else 1
            title = f"{one.method}\n{model}\n{summary.describe_budget(attack, one.budget)}"
            show(axis, 127.5 * (1 + delta / scale), title)
    return figure


def examples(job: Job, models: list[str], files: Files) -> Figure:
    """The first evaluation images, not the best ones, so that failures show too."""
    attack, images = job.params.attack, Images.read(job.input.images)
    runs, classes = planned_runs(attack)["paper"], attack["images"]["classes"]
    count, clean = min(EXAMPLES, len(images.labels)), summary.clean_scores(job.input.clean)
    figure, axes = panels(count * len(models), 1 + len(runs), width=1.6, height=1.8)
    for model, block in zip(models, np.split(axes, len(models)), strict=True):
        columns = [(f"{model}, clean", np.zeros(3), clean[model]["gap"].to_numpy())]
        for one in runs:
            search, evaluation = files[model, one]
            gaps = summary.attacked_gaps(evaluation, len(images.labels))[0]
            columns.append((one.method, first_sample(search), gaps))
        for column, (name, delta, gaps) in enumerate(columns):
            for row in range(count):
                title = f"{name}\npredicts {classes[int(gaps[row] > 0)]}"
                show(block[row, column], images.pixels[row] + delta, title)
    return figure


def row_style(attack: AttackConfig, method: str) -> dict[str, str]:
    names = [*attack["rows"], *attack["longer"]["methods"], *attack["curve"]["methods"]]
    return slot_style(names.index(method))


def sparsity(attack: AttackConfig, models: list[str], runs: Frame) -> Figure:
    curve = planned_runs(attack)["curve"]
    if not curve:
        return blank("attack.curve is empty")
    points = runs[[AttackRun(*key) in curve for key in zip(runs.method, runs.budget, strict=True)]]
    points = points.assign(share=100 * points["budget"].str[1:].astype(float))
    figure, axes = panels(1, len(models))
    for model, axis in zip(models, axes[0], strict=True):
        for method in attack["curve"]["methods"]:
            own = points[(points["model"] == model) & (points["method"] == method)]
            style = row_style(attack, method) | {"label": method, "errorbar": "sd", "ax": axis}
            sns.lineplot(own, x="share", y="fooled_pct", **style)
        log_axis(axis)
        axis.set(title=model, xlabel="k (% of the entries)", ylabel="Fooling ratio (%)")
        axis.set_ylim(bottom=0)
    return figure


def passes(attack: AttackConfig, models: list[str], progress: Frame) -> Figure:
    """A line for each row and each longer run. Noise spends nothing."""
    planned = planned_runs(attack)
    figure, axes = panels(1, len(models), width=6.5 if len(models) == 1 else 3.6, height=3.6)
    for model, axis in zip(models, axes[0], strict=True):
        for one in planned["equal"] + planned["longer"]:
            key = progress[["model", "method", "budget"]] == (model, *one)
            marks = progress[key.all(axis=1)].groupby("mark")
            spent, fooled = marks["passes"].mean(), marks["tuning_fooled_pct"]
            style = row_style(attack, one.method) | {"label": one.method}
            if spent.any():
                axis.errorbar(spent, fooled.mean(), fooled.std().fillna(0), **style)
            else:
                axis.axhline(fooled.mean().mean(), **style | {"marker": ""})
        axis.axvline(attack["passes"], color="grey", linestyle=":", label="Equal passes")
        log_axis(axis, base=2)
        axis.xaxis.set_major_formatter("{x:,.0f}")
        fooled_label = "Tuning images fooled (%), mean ± s.d."
        axis.set(title=f"{model}, sparse budget", xlabel="Passes", ylabel=fooled_label)
        axis.set_ylim(bottom=0)
    return figure


def main(job: Job) -> None:
    attack, files = job.params.attack, {}
    for search, evaluation in zip(job.input.searches, job.input.evaluations, strict=True):
        key = summary.run_of(search)
        if key["seed"] == attack["seeds"][0]:
            files[key["model"], AttackRun(key["method"], key["budget"])] = search, evaluation
    models = list(dict.fromkeys(model for model, _ in files))
    if not models:
        for path in job.output:
            save(blank("No network is available"), [path])
        return
    runs = summary.details(job.input.searches, job.input.evaluations, job.input.clean)
    save(perturbations(attack, models, files), [job.output.perturbations])
    save(examples(job, models, files), [job.output.examples])
    save(sparsity(attack, models, runs), [job.output.sparsity])
    save(passes(attack, models, summary.progress(job.input.searches)), [job.output.passes])


run(main, globals())
