"""`--every` and `--cron`: each simulated day runs once, in order, whatever the wall clock does."""

import random
import time
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from tests.standin.talk import Fault
from trials.running import scheduler
from trials.study.timetable import Timetable

LONDON = ZoneInfo("Europe/London")
HOUR = 3600


def moment(text, fold=0):
    return datetime.fromisoformat(text).replace(tzinfo=LONDON, fold=fold).timestamp()


def wakes(timetable, now, count, last=None):
    """When a runner that starts at `now` begins its next wakes."""
    times = []
    for _ in range(count):
        due = timetable.due(last, now)
        now = max(now, due) + 0.01
        last = timetable.counted(due, now)
        times.append(now)
    return times


def on_the_dial(times):
    return [f"{datetime.fromtimestamp(each, LONDON):%a %H:%M}" for each in times]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("0 7 * * 1", "2026-06-03 12:00", ["Mon 07:00"] * 3),
        ("30 1 * * *", "2026-10-24 00:00", ["Sat 01:30", "Sun 01:30", "Mon 01:30"]),
        ("30 1 * * *", "2026-03-28 00:00", ["Sat 01:30", "Sun 02:00", "Mon 01:30"]),
        ("10 0 7 * * *", "2026-06-03 12:00", ["Thu 07:00", "Fri 07:00", "Sat 07:00"]),
    ],
    ids=["1 is Monday", "the clocks go back", "the clocks go forward", "seconds come first"],
)
def test_cron_means_what_crontab_means_in_the_given_zone(cron, start, expected):
    assert on_the_dial(wakes(Timetable(cron=cron, timezone="europe/london"), moment(start), 3)) == expected


def test_a_restart_in_the_hour_that_repeats_brings_no_burst():
    timetable = Timetable(cron="30 1 * * *", timezone="Europe/London")

    times = wakes(timetable, moment("2026-10-25 01:10", fold=1), 3, last=moment("2026-10-24 01:30"))

    assert on_the_dial(times) == ["Sun 01:10", "Mon 01:30", "Tue 01:30"]


@pytest.mark.parametrize("given", [{"every": "1h"}, {"cron": "0 * * * *", "timezone": "Europe/London"}])
def test_after_any_stop_one_wake_is_late_and_the_rest_keep_their_distance(given):
    rng, timetable = random.Random(1), Timetable(**given)
    for _ in range(200):
        last = moment("2026-10-24 12:00") + HOUR * rng.randrange(24)
        back = last + rng.uniform(0, 30 * HOUR)

        first, second, third = wakes(timetable, back, 3, last)

        assert first == pytest.approx(max(back, last + HOUR), abs=1)
        assert first < second <= first + HOUR + 1 and third - second == pytest.approx(HOUR, abs=1)


def test_a_clock_that_is_set_back_neither_stalls_a_run_nor_repeats_a_time():
    now = moment("2026-06-03 06:50")
    daily = Timetable(cron="0 7 * * *", timezone="Europe/London")

    assert Timetable().due(now + 400 * HOUR, now) == now
    assert Timetable(every="1h").due(now + 400 * HOUR, now) == now + HOUR
    assert daily.due(moment("2026-06-03 07:00"), now) == moment("2026-06-04 07:00")
    assert daily.due(moment("2030-01-01 07:00"), now) == moment("2026-06-03 07:00")


def starts(server):
    return [request.at for request in server.requests if request.ask.turn == 1]


def test_every_keeps_its_beat_across_a_restart(server, study, daybook):
    began = time.monotonic()
    server.script = [None, Fault("no_quota")]
    run = study(server.agent(), days=3, every="1s", memory="none", max_turns=1)

    daybook("resume", run.folder, "--no-report", "--no-regret")

    _, refused, _, third = starts(server)
    assert refused - began >= 1 and third - began >= 2
    assert run.sql("SELECT list(day ORDER BY closed_at) FROM wakes").item().to_list() == [1, 2, 3]


def test_cron_wakes_a_trial_on_its_schedule(study):
    began = time.time()

    run = study("idle", days=3, cron="* * * * * *", timezone="Asia/Kathmandu")

    closed = run.sql("SELECT epoch(closed_at) FROM wakes ORDER BY wake")[:, 0]
    assert [at >= int(began) + wake for wake, at in enumerate(closed, 1)] == [True] * 3


def test_a_wake_that_outlasts_its_period_is_never_overlapped(server, study):
    server.delay = 0.05

    run = study(server.agent(), days=4, every="0.02s")

    assert server.counts["most_at_once"] == 1
    assert [request.ask.turn for request in server.requests] == [1, 2, 3] * 4
    assert all(later - sooner >= 0.15 for sooner, later in pairwise(starts(server)))
    assert run.status().wakes_done == 4


def test_a_wake_that_fell_due_while_the_machine_slept_is_taken_on_waking(study, monkeypatch):
    """In sleep the wall clock runs on and the event loop's timers do not. Here an hour passes between wakes."""
    from apscheduler.schedulers import base

    slept = [0]

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(time.time() + slept[0], tz)

    def sleep_an_hour():
        slept[0] += HOUR

    monkeypatch.setattr(base, "datetime", Later)
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(time=lambda: time.time() + slept[0]))
    monkeypatch.setattr(scheduler, "TICK", 0.05)
    monkeypatch.setattr(scheduler, "_tick", sleep_an_hour)

    assert study("idle", days=3, every="1h").status().counts == {"finished": 1}
