"""When the next wake is due by the wall clock. Simulated time never depends on it."""

import time
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from trials.errors import unknown
from trials.inputs import seconds

_DAY = 86_400


def _zone(name: str | None) -> tzinfo:
    if name is None:
        return get_localzone()
    zones = {zone.casefold(): zone for zone in available_timezones()}
    if name.casefold() not in zones:
        raise ValueError(unknown("time zone", name, zones.values()).partition(" Choose")[0])
    return ZoneInfo(zones[name.casefold()])


class Timetable:
    """With neither `every` nor `cron`, each wake is due at once. A missed wake is late, never skipped."""

    def __init__(
        self, every: str | None = None, cron: str | None = None, timezone: str | None = None
    ) -> None:
        if every and cron:
            raise ValueError("give either every or cron, not both")
        self._period = seconds(every) if every else 0
        self._cron = cron
        self._zone = _zone(timezone) if cron or timezone else None
        self.paced = bool(every or cron)
        try:
            self.due(None, time.time())
        except (CronSimError, StopIteration) as error:
            raise ValueError(
                f"{cron!r} is not a crontab schedule: {str(error) or 'it never fires'}"
            ) from None

    def due(self, last: float | None, now: float) -> float:
        """When to wake, given when the last wake was `counted`."""
        if self._cron:
            # A clock set back by less than a day does not bring the same times round again.
            after = last if last is not None and last < now + _DAY else now
            times = CronSim(self._cron, datetime.fromtimestamp(after, self._zone))
            # In the hour that repeats when summer time ends, the next time on the dial can be in the past.
            return next(moment.timestamp() for moment in times if moment.timestamp() > after)
        return now if last is None else min(last, now) + self._period

    def mean_period(self) -> float | None:
        """The usual time from one wake to the next."""
        first = last = self.due(None, time.time())
        for _ in range(35):
            last = self.due(last, last)
        return (last - first) / 35 or None

    def counted(self, due: float, began: float) -> float:
        """When a wake counts as having happened.

        One that began nearly on time keeps the beat. One that began late starts a new beat, so that the
        wakes missed in a long stop do not follow in a burst.
        """
        return due if began - due < self._period / 4 else max(began, due)
