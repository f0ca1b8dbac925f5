"""The adaptive kernel: cosines of a few inputs each, learned from the labels."""
