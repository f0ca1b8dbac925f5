"""What the fits of every family share: samples, constraints, validation and budgets."""
