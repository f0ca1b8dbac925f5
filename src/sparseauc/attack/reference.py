"""Algorithm 1's reference point, and the gradient estimates of equations (5) and (6)."""

from collections.abc import Callable

import torch
from torch import Tensor

from sparseauc.core.errors import InputError

# (parameters, row numbers as a CPU int64 tensor) -> one score per row, on the parameters' device
Score = Callable[[Tensor, Tensor], Tensor]


def weighted_gradient(scores: Tensor, w: Tensor, weights: Tensor) -> Tensor:
    """The sum over rows of weight times the gradient of the score, in one backward pass."""
    if not scores.requires_grad:  # every row drawn has a constant score
        return torch.zeros_like(w)
    return torch.autograd.grad(scores, w, weights.to(scores.dtype))[0]


def checked_scores(score: Score, w: Tensor, rows: Tensor) -> Tensor:
    """`score(w, rows)`, refused unless it is one number per row."""
    scores = score(w, rows)
    if scores.shape != rows.shape:
        raise InputError(
            f"The score must be one number per row: got shape {tuple(scores.shape)} "
            f"for {len(rows)} rows."
        )
    return scores


def loss_weights(scores: Tensor, positive: Tensor) -> Tensor:
    """The derivative of L with respect to each row's score."""
    up, down = (own.to(scores.dtype) / own.sum() for own in (positive, ~positive))
    margins = 1 - scores + (down * scores).sum(), 1 + scores - (up * scores).sum()
    return 2 * (down * margins[1] - up * margins[0])


class Reference:
    """Lines 2 to 4: the scores, class means, loss and full gradient at the reference point.

    Parameters
    ----------
    score, w : the score and the reference point.
    positive : a CPU vector that marks the positive rows.
    chunk : the rows scored at once.
    known : every row's score at `w` and its gradient, of shapes (rows,) and (rows, *w.shape).
        With them, neither the reference point nor the second term of (6) calls `score`.
    """

    def __init__(
        self,
        score: Score,
        w: Tensor,
        positive: Tensor,
        chunk: int,
        known: tuple[Tensor, Tensor] | None = None,
    ) -> None:
        self.score, self.w = score, w.detach().requires_grad_()
        self.own = positive.long().to(w.device)
        self.member = torch.stack([1 - self.own, self.own], dim=1).double()
        self.c = (1 / self.member.mean(0))[self.own]
        self.sign = 2 * self.own - 1
        chunks = torch.arange(len(positive)).split(chunk)
        self.row_gradients = known[1] if known else None
        with torch.no_grad():
            parts = known[:1] if known else [checked_scores(score, w, rows) for rows in chunks]
        self.scores = torch.cat(parts).double()
        self.means = (self.c * self.scores) @ self.member / len(positive)
        spread, gap = self.scores - self.means[self.own], 1 + self.means[0] - self.means[1]
        self.loss = gap**2 + (self.c * spread**2).mean()
        weights = loss_weights(self.scores, self.own == 1)
        self.gradient = torch.zeros_like(w)
        for rows, part in zip(chunks, weights.split(chunk), strict=True):
            self.gradient += self._combine(rows, rows.to(w.device), part)

    def _combine(self, rows: Tensor, on_device: Tensor, weights: Tensor) -> Tensor:
        """The weighted sum of some rows' gradients at the reference point."""
        if self.row_gradients is None:
            return weighted_gradient(self.score(self.w, rows), self.w, weights)
        return torch.tensordot(weights.to(self.w.dtype), self.row_gradients[on_device], 1)

    def _paired_weights(self, scores: Tensor, means: Tensor, i: Tensor, j: Tensor) -> Tensor:
        """What multiplies each row's gradient in a term of (6), averaged over the pairs (i, j)."""
        e = 2 * self.c[i] * (scores[: len(i)] - means[self.own[i]])
        q = 2 * (1 + means[0] - means[1])
        along_j = -self.c[j] * (self.sign[j] * q + (self.own[i] == self.own[j]) * e)
        return torch.cat([e, along_j]) / len(i)

    def estimate(self, w: Tensor, rows: Tensor, on_device: Tensor, draws: int) -> Tensor:
        """Equations (5) and (6). `rows` holds the draws of i, those of j, then the batch."""
        i, j, batch = on_device[:draws], on_device[draws : 2 * draws], on_device[2 * draws :]
        with torch.no_grad():
            change = self.score(w, rows[2 * draws :]) - self.scores[batch]
        means = self.means + self.c[batch] * change @ self.member[batch] / len(batch)
        rows, pairs, w = rows[: 2 * draws], on_device[: 2 * draws], w.detach().requires_grad_()
        scores = self.score(w, rows)
        here = weighted_gradient(scores, w, self._paired_weights(scores.detach(), means, i, j))
        there = self._paired_weights(self.scores[pairs], self.means, i, j)
        return here - self._combine(rows, pairs, there) + self.gradient

    def estimate_on_all_pairs(self, w: Tensor, rows: Tensor, on_device: Tensor) -> Tensor:
        """Equations (5) and (6) with one sample as the batch, and every pair of it as (i, j).

        `rows` holds positives, then as many negatives. Each class is half of the sample, so 2
        replaces the paper's weights 1/p and 1/(1 - p).
        """

        def weights(scores: Tensor, gap: Tensor) -> Tensor:
            spread = (scores - scores.mean(1, keepdim=True)).flatten()
            return 4 * (spread - self.sign[on_device] * gap) / len(rows)

        w = w.detach().requires_grad_()
        scores = self.score(w, rows)
        new, old = scores.detach().view(2, -1), self.scores[on_device].view(2, -1)
        gap, change = 1 + self.means[0] - self.means[1], (new - old).mean(1)
        here = weighted_gradient(scores, w, weights(new, gap + change[1] - change[0]))
        return here - self._combine(rows, on_device, weights(old, gap)) + self.gradient
