"""Compiled building blocks that several solvers share."""
