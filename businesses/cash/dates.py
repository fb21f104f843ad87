"""The treasury's calendar."""

from businesses import weekday, weekday_name


def working_day(day: int) -> int:
    """`day`, or the Monday after it if it falls on a weekend."""
    return day if weekday(day) < 5 else day + 7 - weekday(day)


def working_days_after(day: int, count: int) -> int:
    for _ in range(count):
        day = working_day(day + 1)
    return day


def is_report_day(day: int) -> bool:
    return day > 1 and weekday(day) == 0


def dated(day: int) -> str:
    return f"{day} {weekday_name(day)[:3]}"
