"""A folder for each kind of model, with its features, fit, compiled loops, formula and checks."""
