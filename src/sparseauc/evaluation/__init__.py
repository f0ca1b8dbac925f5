"""The one path from rows to a model and an AUC that new rows will give."""
