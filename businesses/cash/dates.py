"""The treasury's calendar."""

from businesses import weekday, weekday_name


def is_report_day(day: int) -> bool:
    return day > 1 and weekday(day) == 0


def dated(day: int) -> str:
    return f"{day} {weekday_name(day)[:3]}"
