"""Covariances, forward selection and Newton's method."""
