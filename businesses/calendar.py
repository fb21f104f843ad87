"""Simulated dates. Day 1 is a Monday."""

from datetime import date, timedelta

FIRST_DAY = date(2030, 1, 7)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def weekday(day: int) -> int:
    """0 for Monday to 6 for Sunday."""
    return (day - 1) % 7


def weekday_name(day: int) -> str:
    return WEEKDAYS[weekday(day)]


def is_working_day(day: int) -> bool:
    return weekday(day) < 5


def date_of(day: int) -> date:
    return FIRST_DAY + timedelta(days=day - 1)
