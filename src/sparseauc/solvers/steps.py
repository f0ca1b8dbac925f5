"""Step sizes are given relative to the data's scale, so that one grid serves every dataset."""

from sparseauc.solvers.problem import Problem


def row_step(step: float, problem: Problem) -> float:
    """η for losses on the scale of L/2 or p(1-p)L. On unit rows this is the papers' own η."""
    return step / problem.mean_square_norm


def pairwise_step(step: float, problem: Problem) -> float:
    """η for L itself, whose row gradients carry a factor 1/p or 1/(1-p)."""
    return row_step(step, problem) * problem.p * (1 - problem.p)


def logistic_step(step: float, problem: Problem) -> float:
    """η for the logistic loss, where the intercept acts as one more input of size 1."""
    return step / (problem.mean_square_norm + 1)
