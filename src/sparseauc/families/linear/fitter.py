"""The linear kernel behind the fitters' interface."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.linear.constrained import ConstrainedFitter, Pool
from sparseauc.families.linear.fixed import FixedFitter
from sparseauc.families.linear.kernel import FixedKernel
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings


class LinearKernel(FixedKernel):
    """The scaled columns themselves, a 0/1 column for each level, and a flag for gaps."""

    promises = ("max_inputs", "required", "monotonic_cst")
    ridges = (1e-4, 1e-2, 0.1, 1.0, 10.0, 100.0)

    def features(self, settings: Settings, stats: ColumnStats) -> Scaling:
        return stats.scaling()

    def prepared(self, settings: Settings, sample: Sample, stats: ColumnStats) -> FixedFitter:
        asked = sample.constraints
        is_free = asked is None or not (asked.required.any() or asked.signs.any())
        return (FixedFitter if is_free else ConstrainedFitter)(
            settings, sample, stats, stats.scaling()
        )

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        """Forward selection of whole columns, by gain for their cost."""
        constraints = sample.constraints
        assert constraints
        settings = replace(settings, kernel="linear", solver="greedy", solver_params={}, k=None)
        fitter = self.prepared(settings, sample, ColumnStats.of(sample.X, sample.weights))
        pool = Pool(fitter, target, None)
        order: list[int] = []
        members = {int(j): np.flatnonzero(pool.owners == j) for j in np.unique(pool.owners)}
        so_far = np.zeros(2)

        def allowed(column: int) -> NDArray:
            own = members[column]
            return own[pool.residual[own] * pool.signs[own] >= 0]

        def worth(column: int) -> float:
            if not (own := allowed(column)).size:
                return -np.inf
            gain = pool.on_new_rows(*so_far + pool.joint_gain(own)) - pool.on_new_rows(*so_far)
            return gain / max(constraints.costs[column], 1e-12) if gain > 0 else gain

        while fitting := [
            j
            for j, fits in zip(members, constraints.affordable(order)[list(members)], strict=True)
            if fits
        ]:
            order.append(
                int(max([j for j in fitting if constraints.required[j]] or fitting, key=worth))
            )
            if (own := allowed(order[-1])).size:
                so_far += pool.joint_gain(own)
                pool.enter(own)
        return order
