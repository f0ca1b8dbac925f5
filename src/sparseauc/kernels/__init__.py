"""What compiled loops are written with: the `@kernel` decorator, and dense or sparse rows."""
