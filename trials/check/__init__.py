"""Proves that a business is a fair instrument."""

from trials.check.bars import Row, check_business

__all__ = ["Row", "check_business"]
