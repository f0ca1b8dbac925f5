"""A fitted model at work: SQL, ONNX, plots, the report and scored files."""
