"""Each method in plain float64 NumPy, as its paper states it, sharing no code with the package.

A function takes (X, y, rng, **absolute settings) with y = ±1 and returns the final weights. It
draws from `rng` in the order that the solver does, so both see the same samples.
"""

import numpy as np


def soft(u, tau):
    return np.sign(u) * np.maximum(np.abs(u) - tau, 0)


def ball(u, radius):
    return u / max(1, np.linalg.norm(u) / radius)


def hard(u, k):
    out = np.zeros_like(u)
    keep = np.argsort(-np.abs(u), kind="stable")[:k]
    out[keep] = u[keep]
    return out


def ball1(u, radius):
    if np.abs(u).sum() <= radius:
        return u
    a = np.sort(np.abs(u))[::-1]
    tau = (np.cumsum(a) - radius) / np.arange(1, a.size + 1)
    return soft(u, tau[a > tau][-1])


def shuffled(n, passes, rng):
    return np.concatenate([rng.permutation(n) for _ in range(passes)])


def stream(n, passes, rng):
    return int(rng.integers(2**31)), shuffled(n, passes, rng)


def class_means(X, y):
    return {label: X[y == label].mean(axis=0) for label in (1, -1)}


class Oracle:
    """The components of CSHT's Eq. (3), counting each access as the paper defines one."""

    def __init__(self, X, y):
        self.X, self.y, self.calls = X, y, 0
        self.n, self.d = X.shape
        self.c = np.where(y > 0, 1 / np.mean(y > 0), 1 / np.mean(y < 0))

    def jacobian(self, j):
        self.calls += 1
        row = self.c[j] * self.X[j]
        return np.vstack([np.eye(self.d), row * (self.y[j] > 0), row * (self.y[j] < 0)])

    def inner(self, j, w):
        return self.jacobian(j) @ w

    def outer_gradient(self, i, u):
        self.calls += 1
        v, a, b = u[:-2], u[-2], u[-1]
        q, up = 1 + b - a, self.y[i] > 0
        e = 2 * self.c[i] * (self.X[i] @ v - (a if up else b))
        return np.r_[e * self.X[i], -2 * q - e * up, 2 * q - e * (not up)]

    def snapshot(self, w):
        G = np.mean([self.inner(j, w) for j in range(self.n)], axis=0)
        J = np.mean([self.jacobian(j) for j in range(self.n)], axis=0)
        return G, J, J.T @ np.mean([self.outer_gradient(i, G) for i in range(self.n)], axis=0)


def csht(oracle, rng, eta, k, stages, batch, radius, inner="sampled", output="random"):
    n, reference = oracle.n, np.zeros(oracle.d)
    for _ in range(stages):
        G, _, full = oracle.snapshot(reference)
        chosen = int(rng.integers(n)) if output == "random" else n
        samples = rng.integers(n, size=(chosen, 2 + batch * (inner == "sampled")))
        # The algorithm runs all m steps; those after the chosen iterate cannot matter.
        samples = np.vstack([samples, np.zeros((n - chosen, samples.shape[1]), int)])
        iterates = [reference]
        for i, j, *rows in samples:
            w = iterates[-1]
            changes = [oracle.inner(a, reference) - oracle.inner(a, w) for a in rows or range(n)]
            now = oracle.jacobian(j).T @ oracle.outer_gradient(i, G - np.mean(changes, axis=0))
            then = oracle.jacobian(j).T @ oracle.outer_gradient(i, G)
            iterates.append(ball(hard(w - eta * (now - then + full), k), radius))
        reference = iterates[chosen]
    return reference


def asc_pg(oracle, rng, eta, passes, l1):
    n, w = oracle.n, np.zeros(oracle.d)
    u = np.mean([oracle.inner(j, w) for j in range(n)], axis=0)
    samples = np.vstack([rng.integers(n, size=(n, 3)) for _ in range(passes)])
    for t, (i, j, probe) in enumerate(samples, 1):
        rate, beta = eta / np.sqrt(t), 1 / np.sqrt(t)
        new = soft(w - rate * oracle.jacobian(j).T @ oracle.outer_gradient(i, u), rate * l1)
        u = (1 - beta) * u + beta * oracle.inner(probe, w + (new - w) / beta)
        w = new
    return w


def vrsc_pg(oracle, rng, eta, stages, batch, l1):
    n, w = oracle.n, np.zeros(oracle.d)
    for _ in range(stages):
        reference = w
        G, J, full = oracle.snapshot(w)
        for A, outer in rng.integers(n, size=(n // batch, 2, batch)):
            u = G + np.mean([oracle.inner(j, w) - oracle.inner(j, reference) for j in A], axis=0)
            estimate = J + np.mean([oracle.jacobian(j) - oracle.jacobian(j) for j in A], axis=0)
            terms = [
                estimate.T @ oracle.outer_gradient(i, u) - J.T @ oracle.outer_gradient(i, G)
                for i in outer
            ]
            w = soft(w - eta * (full + np.mean(terms, axis=0)), eta * l1)
    return w


def c_saga(oracle, rng, eta, passes, l1):
    X, y, c, n = oracle.X, oracle.y, oracle.c, oracle.n

    def component(j, w):
        oracle.calls += 2
        h = X[j] @ w
        signs = np.array([y[j] > 0, y[j] < 0])
        return c[j] * np.r_[signs * h, h * h], c[j] * np.outer(np.r_[signs, 2 * h], X[j])

    w, size = np.zeros(oracle.d), int(np.ceil(n ** (2 / 3)))
    K, dK = map(np.array, zip(*[component(j, w) for j in range(n)], strict=True))
    for _ in range(passes * (n // size)):
        S = rng.choice(n, size, replace=False)
        new, d_new = map(np.array, zip(*[component(j, w) for j in S], strict=True))
        a, b, _ = K.mean(axis=0) + (new - K[S]).mean(axis=0)
        Z = dK.mean(axis=0) + (d_new - dK[S]).mean(axis=0)
        K[S], dK[S] = new, d_new
        oracle.calls += 1
        q = 1 + b - a
        w = soft(w - eta * Z.T @ [-2 * q - 2 * a, 2 * q - 2 * b, 1], eta * l1)
    return w


def saddle(x, y, p, w, a, b, alpha):
    s = w @ x
    if y > 0:
        g_alpha = -2 * (1 - p) * s - 2 * p * (1 - p) * alpha
        return 2 * (1 - p) * (s - a - 1 - alpha) * x, -2 * (1 - p) * (s - a), 0, g_alpha
    return 2 * p * (s - b + 1 + alpha) * x, 0, -2 * p * (s - b), 2 * p * s - 2 * p * (1 - p) * alpha


def solam(X, y, rng, eta, passes, radius, l2):
    bound = radius * np.linalg.norm(X, axis=1).max()
    w, a, b, alpha, iterates, steps = np.zeros(X.shape[1]), 0, 0, 0, [], []
    _, order = stream(len(y), passes, rng)
    for t, i in enumerate(order, 1):
        gamma = eta / np.sqrt(t)
        g_w, g_a, g_b, g_alpha = saddle(X[i], y[i], np.mean(y[order[:t]] > 0), w, a, b, alpha)
        iterates.append(w)
        steps.append(gamma)
        w = ball(w - gamma * (g_w + l2 * w), radius)
        a, b = np.clip([a - gamma * g_a, b - gamma * g_b], -bound, bound)
        alpha = np.clip(alpha + gamma * g_alpha, -2 * bound, 2 * bound)
    return np.average(iterates, axis=0, weights=steps)


def spauc(X, y, rng, passes, decay, l1, l2):
    w, (_, order) = np.zeros(X.shape[1]), stream(len(y), passes, rng)
    for t, i in enumerate(order, 1):
        rows, labels = X[order[:t]], y[order[:t]]
        means = {c: rows[labels == c].sum(axis=0) / max(1, np.sum(labels == c)) for c in (1, -1)}
        p, delta, z = np.mean(labels > 0), means[1] - means[-1], X[i] - means[y[i]]
        c = 1 - p if y[i] > 0 else p
        G = 2 * c * (w @ z) * z + 2 * p * (1 - p) * (w @ delta - 1) * delta
        eta = 2 / (decay * t + 1) / np.mean(np.sum(X**2, axis=1))
        w = soft(w - eta * G, eta * l1) / (1 + eta * l2)
    return w


def fsauc(X, y, rng, eta, passes, radius):
    T = passes * len(y)
    order = np.tile(rng.permutation(len(y)), passes)
    stages = max(1, int(np.floor(0.5 * np.log2(2 * T / np.log2(T)))) - 1)
    n0, rho, beta, ell = T // stages, 2 * np.sqrt(3) * radius, 9, np.log(120)
    D, c = 2 * np.sqrt(2) * rho, 2 + np.sqrt(2 * ell)
    v1, alpha1 = np.zeros(X.shape[1] + 2), 0
    for stage in range(stages):
        v, alpha, iterates = v1, alpha1, []
        for t in range(stage * n0, (stage + 1) * n0):
            seen, i = order[: t + 1], order[t]
            p = np.mean(y[seen] > 0)
            *g, g_alpha = saddle(X[i], y[i], p, v[:-2], v[-2], v[-1], alpha)
            v = v - eta / 2 * np.hstack(g)
            v = np.r_[ball1(v[:-2], radius), np.clip(v[-2:], -radius, radius)]
            v = v1 + ball(v - v1, rho)
            alpha = np.clip(alpha + eta / 2 * g_alpha, -2 * radius, 2 * radius)
            alpha = np.clip(alpha, alpha1 - D, alpha1 + D)
            iterates.append(v)
        v1, m = np.mean(iterates, axis=0), class_means(X[seen], y[seen])
        alpha1, rho = v1[:-2] @ (m[-1] - m[1]), rho / 2
        u = min(p, 1 - p) * n0 - np.sqrt(2 * n0 * ell)
        D = 2 * np.sqrt(2) * rho + 12 * np.sqrt(2) * c * radius / np.sqrt(u) if u > 0 else 1e7
        new_beta = 9 + 288 * c**2 * n0 / u if u > 0 else 1e7
        eta, beta = eta * min(1, 0.5 * np.sqrt(new_beta / beta)), new_beta
    return v1[:-2]


def spam_gradient(X, y):
    p, m = np.mean(y > 0), class_means(X, y)
    return lambda w, i: 2 * (1 - p if y[i] > 0 else p) * (w @ (X[i] - m[-y[i]]) - y[i]) * X[i]


def spam(X, y, rng, eta, passes, l1=0, l2=0, output="last"):
    G, w, iterates = spam_gradient(X, y), np.zeros(X.shape[1]), []
    for t, i in enumerate(shuffled(len(y), passes, rng), 1):
        rate = eta / np.sqrt(t)
        w = soft(w - rate * G(w, i), rate * l1) / (1 + rate * l2)
        iterates.append(w)
    return w if output == "last" else np.mean(iterates, axis=0)


def vrspam(X, y, rng, eta, stages, l2, l1=0):
    n, G, w = len(y), spam_gradient(X, y), spam(X, y, rng, eta, 1, l1, l2)
    for _ in range(stages):
        reference, full = w, np.mean([G(w, i) for i in range(n)], axis=0)
        for i in rng.integers(n, size=n):
            w = soft(w - eta * (G(w, i) - G(reference, i) + full), eta * l1) / (1 + eta * l2)
    return w


def ftrl_auc(X, y, rng, eta, passes, l1):
    z, N, scores = np.zeros(X.shape[1]), np.zeros(X.shape[1]), {1: [], -1: []}
    for t, i in enumerate(stream(len(y), passes, rng)[1], 1):
        w = -soft(z, l1) * eta / (1 + np.sqrt(N))
        scores[y[i]].append(w @ X[i])
        p, other = len(scores[1]) / t, np.mean(scores[-y[i]] or [0])
        g = 2 * (1 - p if y[i] > 0 else p) * (w @ X[i] - other - y[i]) * X[i]
        z, N = z + g - w * (np.sqrt(N + g**2) - np.sqrt(N)) / eta, N + g**2
    return -soft(z, l1) * eta / (1 + np.sqrt(N))


def _one_pass(X, y, rng, passes, l2, move):
    """The gradient by its definition: the mean over pairs with every earlier opposite row."""
    w, order = np.zeros(X.shape[1]), stream(len(y), passes, rng)[1]
    for t, i in enumerate(order):
        U = X[i] - X[order[:t]][y[order[:t]] != y[i]]
        if len(U):
            w = move(w, l2 * w + (U @ w - y[i]) @ U / len(U))
    return w


def opauc(X, y, rng, eta, passes, l2):
    return _one_pass(X, y, rng, passes, l2, lambda w, g: w - eta * g)


def adaoam(X, y, rng, eta, passes, l2, delta, l1=None):
    Q = np.zeros(X.shape[1])

    def move(w, g):
        Q[:] += g**2
        H = delta + np.sqrt(Q)
        v = w - eta * g / H
        if l1 is not None:
            return soft(v, eta * l1 / H)
        low, high = 0, 1e6
        for _ in range(70):
            nu = (low + high) / 2
            low, high = (nu, high) if np.linalg.norm(H * v / (H + nu)) > l2**-0.5 else (low, nu)
        return H * v / (H + low)

    return _one_pass(X, y, rng, passes, l2, move)


def oam(X, y, rng, cost, buffer, sequential):
    seed, order = stream(len(y), 1, rng)
    w, buffers, counts = np.zeros(X.shape[1]), {1: [], -1: []}, {1: 0, -1: 0}
    for i, draw in zip(order, np.random.default_rng(seed).random(len(y)), strict=True):
        counts[y[i]] += 1
        own, C = buffers[y[i]], cost * max(1, counts[-y[i]] / buffer)
        if len(own) < buffer:
            own.append(X[i])
        elif (j := int(draw * counts[y[i]])) < buffer:
            own[j] = X[i]
        before = w
        for u in [y[i] * (X[i] - other) for other in buffers[-y[i]]]:
            if not sequential:
                w = w + C / 2 * u * (before @ u <= 1)
            elif u.any():
                w = w + min(C / 2, max(0, 1 - w @ u) / (u @ u)) * u
    return w


def uni(X, y, rng, eta, l2, psi):
    w, order = np.zeros(X.shape[1]), stream(len(y), 1, rng)[1]
    for t, i in enumerate(order, 1):
        omega = t / (2 * np.sum(y[order[:t]] == y[i]))
        w = (w + eta * omega * psi(y[i] * w @ X[i]) * y[i] * X[i]) / (1 + eta * l2)
    return w


def drawn_blocks(n, passes, block, rng):
    blocks = np.split(rng.permutation(n), np.arange(1, n // block) * block)
    return [blocks[b] for _ in range(passes) for b in rng.integers(n // block, size=n // block)]


def sht_auc(X, y, rng, eta, k, passes, block):
    m, w, c = class_means(X, y), np.zeros(X.shape[1]), Oracle(X, y).c
    U, delta = X - np.array([m[label] for label in y]), m[1] - m[-1]
    for rows in drawn_blocks(len(y), passes, block, rng):
        g = 2 * (c[rows] * (U[rows] @ w)) @ U[rows] / len(rows) + 2 * (w @ delta - 1) * delta
        w = hard(w - eta * g, k)
    return w


def logistic_gradient(X, y, v, rows):
    rho = -y[rows] / (1 + np.exp(y[rows] * (X[rows] @ v[:-1] + v[-1])))
    return np.r_[rho @ X[rows], rho.sum()] / len(rows)


def _logistic_iht(X, y, eta, k, batches):
    v = np.zeros(X.shape[1] + 1)
    for rows in batches:
        v = v - eta * logistic_gradient(X, y, v, rows)
        v[:-1] = hard(v[:-1], k)
    return v[:-1]


def stoiht(X, y, rng, eta, k, passes, block):
    return _logistic_iht(X, y, eta, k, drawn_blocks(len(y), passes, block, rng))


def hsg_ht(X, y, rng, eta, k, passes, first_batch, growth):
    ends = np.cumsum(np.floor(first_batch * growth ** np.arange(len(y))).astype(int))
    batches = np.split(rng.permutation(len(y)), ends[ends < len(y)])
    return _logistic_iht(X, y, eta, k, batches * passes)


def ht_svrg(X, y, rng, eta, k, stages, radius):
    n, v = len(y), np.zeros(X.shape[1] + 1)
    for _ in range(stages):
        reference, full = v, logistic_gradient(X, y, v, np.arange(n))
        for i in rng.integers(n, size=n):
            change = logistic_gradient(X, y, v, [i]) - logistic_gradient(X, y, reference, [i])
            v = v - eta * (change + full)
            v[:-1] = ball(hard(v[:-1], k), radius)
    return v[:-1]
