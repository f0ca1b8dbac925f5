"""Simulated populations, and whether what the product says about them is true."""
