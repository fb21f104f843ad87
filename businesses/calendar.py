"""Simulated dates and times. Day 1 is a Monday."""

from datetime import date, timedelta

FIRST_DAY = date(2030, 1, 7)
NEVER = 10**6
"""A day that no trial reaches."""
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


def working_day(day: int) -> int:
    """`day`, or the Monday after it if it falls on a weekend."""
    return day if is_working_day(day) else day + 7 - weekday(day)


def working_days_after(day: int, count: int) -> int:
    for _ in range(count):
        day = working_day(day + 1)
    return day


def clock_time(minutes: int) -> str:
    """Minutes after midnight, as `09:30`."""
    return f"{minutes // 60:02}:{minutes % 60:02}"
