"""Scores, statistics and pages, computed with Polars from a ledger."""
