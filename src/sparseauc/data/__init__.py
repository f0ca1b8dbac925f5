"""Reading users' files and frames: one route from cells to numbers and categories."""
