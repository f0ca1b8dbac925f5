"""The critical-difference diagram."""

import math

from matplotlib.figure import Figure

from sparseauc.experiments.plots.style import panels
from sparseauc.experiments.reporting.ranks import Ranking


def critical_difference(ranking: Ranking, alpha: float = 0.05) -> Figure:
    """Draw the methods on an axis of mean ranks, with a bar over each group that does not differ.

    Parameters
    ----------
    ranking : Ranking
        From `sparseauc.experiments.reporting.ranks.rank_methods`.
    alpha : float, default=0.05
        The level of the Wilcoxon-Holm tests.

    Returns
    -------
    Figure
        Write it with `sparseauc.experiments.plots.style.save`.
    """
    ranks, cliques = ranking.mean_ranks, ranking.cliques(alpha)
    count, half = len(ranks), math.ceil(len(ranks) / 2)
    first_label = 1 + 0.5 * len(cliques)
    figure, ((axis,),) = panels(1, 1, width=7, height=0.6 + 0.25 * (first_label + half))
    margin = 0.04 * count
    for place, (method, rank) in enumerate(ranks.items()):
        is_left = place < half
        depth = first_label + (place if is_left else count - 1 - place)
        edge = 1 - margin if is_left else count + margin
        axis.plot([rank, rank, edge], [0, depth, depth], color="0.35", linewidth=0.9, clip_on=False)
        axis.annotate(
            f"{method} ({rank:.2f})",
            (edge, depth),
            (-4 if is_left else 4, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )
    for level, clique in enumerate(cliques, 1):
        ends = [ranks[clique[0]], ranks[clique[-1]]]
        axis.plot(ends, [0.5 * level] * 2, color="#0072b2", linewidth=4, solid_capstyle="round")
    axis.set(xlim=(1 - margin, count + margin), ylim=(first_label + half - 0.5, 0), yticks=[])
    axis.set_xticks(range(1, count + 1))
    axis.xaxis.tick_top()
    axis.grid(False)
    axis.spines[["left", "right", "bottom"]].set_visible(False)
    axis.spines["top"].set(color="black", bounds=(1, count))
    axis.set_title(
        f"Mean rank on {ranking.n_datasets} datasets (Friedman p = {ranking.friedman_p:.2g})"
    )
    axis.set_xlabel(f"A bar joins methods that Wilcoxon-Holm tests do not separate at {alpha:g}")
    return figure
