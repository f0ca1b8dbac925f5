"""The rbf kernel: random Fourier features, chosen by any of the solvers."""
