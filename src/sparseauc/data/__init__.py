"""Readers, sources, splits and scaling."""
