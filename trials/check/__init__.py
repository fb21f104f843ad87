"""Proves that a business is a fair instrument, and that a strategy is safe to compare."""

from trials.check.bars import check_business
from trials.check.rows import Row

__all__ = ["Row", "check_business"]
