"""The linear kernel: scaled columns, chosen by any of the solvers."""
