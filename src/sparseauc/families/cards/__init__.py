"""Scorecards: a few rules with whole points, learned from the additive tables."""
