"""Daybook for other tools: an environment in memory, Gymnasium and Inspect AI."""
