"""The life of each lesson in the notes: when it was written, when it was dropped, and what that missed.

A lesson is "mentioned" when the notes hold all of its key names. That does not show that they say the right
thing about it. Raw history has those names in every day's routine, so it mentions a lesson only while it
holds the lines that told it. The view `misses` gives the same answers in SQL.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from reports.measures.notes import diaries, has_name
from reports.measures.statistics import estimate, over_seeds
from reports.reading.study import Study

AGES = (0, 1, 3, 7, 14, 28, 56, 112, 224)
"""The first day of each band of age."""
WAKES_WATCHED = 60
"""How long after a lesson's last step its note is still followed."""

CAUSES = {
    "omitted": "never_written",
    "not_updated": "never_written",
    "not_seen": "never_written",
    "deleted": "lost",
    "out_of_view": "lost",
    "shown": "ignored",
    "stored": "ignored",
}
"""How a chance came to be missed, and the class of miss to which that belongs."""

_BETWEEN_NAMES = "\x1f"
"""Polars hands over one string much faster than a list of them."""

_RECORDED_CALL = re.compile(r"\n> \w+ \{")
"""A call as a wake's transcript has it, by which notes are known to be raw history."""
_ROW_OR_CALL = re.compile(r" \| |> \w+ \{")

_KEY: dict[str, Any] = {"trial": pl.Int32, "lesson": pl.String, "kind": pl.String, "truth": pl.String}
_CHANCE = _KEY | {
    "wake": pl.Int64, "day": pl.Int64, "step": pl.String, "age": pl.Int64, "mentioned": pl.Boolean,
    "how": pl.String, "fault_wake": pl.Int64, "fault_day": pl.Int64,
}  # fmt: skip
_LIFE = _KEY | dict.fromkeys(
    ("revealed_day", "mentioned_day", "dropped_day", "reversed_day",
     "applied", "missed", "stale", "stale_days"),
    pl.Int64,
) | {"unlearned": pl.Boolean}  # fmt: skip


class _Step(NamedTuple):
    wake: int
    day: int
    lesson: str
    kind: str
    truth: str
    names: str
    step: str


class Chance(NamedTuple):
    """One chance to use a lesson. `how` and the wake at fault are for one that was missed."""

    truth: str
    wake: int
    day: int
    step: str
    age: int | None
    mentioned: bool
    how: str | None
    fault_wake: int | None
    fault_day: int | None


class _Diary:
    """One trial's notes, casefolded. A wake is known by its place, from 0."""

    def __init__(self, wakes: pl.DataFrame) -> None:
        self.wakes, self.days = wakes["wake"].to_list(), wakes["day"].to_list()
        self.left, self.shown = ([text.casefold() for text in wakes[name]] for name in ("text", "shown"))
        self.is_raw = bool(_RECORDED_CALL.search(self.left[-1]))

    def place(self, wake: int) -> int:
        return bisect_left(self.wakes, wake, hi=len(self.wakes) - 1)

    def told(self, news: _Step) -> int:
        """The wake that was told. Release 0.1.0 recorded news between two wakes under the earlier one."""
        place = self.place(news.wake)
        return self.place(news.wake + 1) if self.days[place] < news.day else place

    def added(self, place: int, names: list[str]) -> list[str]:
        """The lines with any of these names that a wake added: its sentences, or failing those its tables."""
        before = self.left[place - 1] if place else ""
        lines = [line for line in _lines_about(self.left[place], names) if line not in before]
        return [line for line in lines if not _ROW_OR_CALL.search(line)] or lines


def _lines_about(text: str, names: list[str]) -> set[str]:
    return {line for line in text.split("\n") if any(name in line for name in names)}


class Trace:
    """One lesson in one trial."""

    def __init__(self, diary: _Diary, steps: list[_Step]) -> None:
        self.diary, self.steps = diary, steps
        self.names = steps[0].names.casefold().split(_BETWEEN_NAMES)
        self.revealed = next((step for step in steps if step.step == "revealed"), None)
        self.reversed = next((step for step in steps if step.step == "reversed"), None)
        wakes = [step.wake for step in steps]
        end = min(diary.place(wakes[-1]) + WAKES_WATCHED, len(diary.wakes))
        self.watched = range(diary.place(min(wakes)), end)
        self._holds: dict[str, bool] = {"": False}
        news = [step for step in (self.revealed, self.reversed) if step and diary.is_raw]
        self._tellings = [lines for step in news if (lines := diary.added(diary.told(step), self.names))]
        self._kept = [place for place in self.watched if self.is_in(diary.left[place])]

    @property
    def kept(self) -> list[int]:
        """The wakes that left it mentioned."""
        return [self.diary.wakes[place] for place in self._kept]

    @property
    def in_view(self) -> list[int]:
        """The wakes that were shown notes which mention it."""
        return [self.diary.wakes[place] for place in self._in_view]

    def is_in(self, text: str) -> bool:
        """Notes often stay the same from wake to wake, so each text is searched once."""
        holds = self._holds.get(text)
        if holds is None:
            if self.diary.is_raw:
                holds = any(all(line in text for line in lines) for lines in self._tellings)
            else:
                holds = self.names[0] in text and all(has_name(text, name) for name in self.names)
            self._holds[text] = holds
        return holds

    @cached_property
    def _in_view(self) -> list[int]:
        return [place for place in self.watched if self.is_in(self.diary.shown[place])]

    def life(self) -> tuple[Any, ...]:
        days, steps = self.diary.days, [step.step for step in self.steps]
        dropped = self._kept[-1] + 1 if self._kept and self._kept[-1] + 1 in self.watched else None
        stale_days, unlearned = self._unlearning()
        return (
            self.revealed and self.revealed.day,
            days[self._kept[0]] if self._kept else None,
            None if dropped is None else days[dropped],
            self.reversed and self.reversed.day,
            *map(steps.count, ("applied", "missed", "stale")),
            stale_days,
            unlearned,
        )

    def _unlearning(self) -> tuple[int | None, bool | None]:
        """For how many days after the reversal the old lesson was acted on, and whether that stopped."""
        if self.reversed is None:
            return None, None
        days = None
        for step in self.steps[self.steps.index(self.reversed) :]:
            if step.step == "applied":
                return days or 0, True
            if step.step == "stale":
                days = step.day - self.reversed.day + 1
        return days, None if days is None else False

    def chances(self) -> Iterator[Chance]:
        learned, changed = None, None
        for step in self.steps:
            if step.step == "revealed":
                learned = step
            elif step.step == "reversed":
                changed = step
            else:
                place = self.diary.place(step.wake)
                shown = self.is_in(self.diary.shown[place])
                age = step.day - learned.day if learned and not changed else None
                how, fault = (
                    (None, None) if step.step == "applied" else self._why(place, shown, learned, changed)
                )
                where = (None, None) if fault is None else (self.diary.wakes[fault], self.diary.days[fault])
                yield Chance(step.truth, step.wake, step.day, step.step, age, shown, how, *where)

    def _why(
        self, place: int, shown: bool, learned: _Step | None, changed: _Step | None
    ) -> tuple[str, int | None]:
        """How the chance at this wake was missed, and the wake that omitted or dropped the note."""
        diary = self.diary
        stored = place > 0 and self.is_in(diary.left[place - 1])
        if changed and (shown or stored) and self._unchanged(diary.told(changed), place):
            return "not_updated", diary.told(changed)
        if shown:
            return "shown", None
        last_kept, last_shown = _last_before(self._kept, place), _last_before(self._in_view, place)
        if stored:
            return ("stored", None) if last_shown is None else ("out_of_view", last_shown)
        if last_kept is not None or last_shown is not None:
            return "deleted", last_shown if last_kept is None else last_kept + 1
        source = changed or learned
        if source and diary.told(source) < place:
            return "omitted", diary.told(source)
        return "not_seen", None

    def _unchanged(self, since: int, place: int) -> bool:
        """Every line about the lesson was already there before the wake `since`."""

        def about(at: int) -> set[str]:
            notes = f"{self.diary.shown[at]}\n{self.diary.left[at - 1] if at else ''}"
            return _lines_about(notes, self.names)

        return about(place) <= about(since)


def _last_before(places: list[int], place: int) -> int | None:
    earlier = bisect_left(places, place)
    return places[earlier - 1] if earlier else None


class Traces(NamedTuple):
    """`lessons` has a row for each lesson of each traced trial, and `chances` one for each chance to use it.

    A missed chance has its `cause`, `how` it came about (see `CAUSES`), and the wake at fault.
    """

    lessons: pl.DataFrame
    chances: pl.DataFrame

    def misses(self) -> pl.DataFrame:
        """For each arm that keeps notes, how many misses came about in each way."""
        missed = self.chances.filter(pl.col("strategy") != "none").drop_nulls("cause")
        return missed.group_by("arm", "cause", "how").agg(misses=pl.len()).sort("arm", "cause", "how")

    def faults(self, each: int = 3) -> pl.DataFrame:
        """For each arm that keeps notes, the omissions and drops that led to the most misses."""
        where = ["arm", "folder", "trial_id", "fault_wake", "fault_day", "lesson", "cause", "how"]
        return (
            self.chances.filter(pl.col("strategy") != "none")
            .drop_nulls("fault_wake")
            .group_by(where)
            .agg(pl.col("truth").last(), misses=pl.len(), first_miss_day=pl.col("day").min())
            .sort(-pl.col("misses").cast(pl.Int64), *where)
            .filter(pl.int_range(pl.len()).over("arm") < each)
        )

    def recall_by_age(self) -> pl.DataFrame:
        """By days since the lesson was revealed: the share `applied`, and the share `mentioned` at waking."""
        band = pl.max_horizontal(pl.when(pl.col("age") >= age).then(pl.lit(age, pl.Int64)) for age in AGES)
        aged = self.chances.drop_nulls("age").with_columns(age=band, applied=pl.col("step") == "applied")
        return over_seeds(aged, ["arm", "age"], applied=estimate, mentioned=estimate)

    def days_to_unlearn(self) -> pl.DataFrame:
        """Days for which a reversed lesson was still acted on. If any was `never` given up, it is a floor."""
        tested = self.lessons.drop_nulls("unlearned").rename({"stale_days": "days"})
        counts = tested.group_by("arm").agg(reversals=pl.len(), never=pl.col("unlearned").not_().sum())
        return over_seeds(tested, ["arm"], days=estimate).join(counts, on="arm").sort("arm")


def trace_trial(steps: pl.DataFrame, notes: pl.DataFrame) -> dict[str, Trace]:
    """Each told lesson of one trial by its id, from that trial's rows of a study's `steps` and `notes`."""
    return _trace(_flat(steps), notes.sort("wake")) if len(notes) else {}


def _flat(steps: pl.DataFrame) -> pl.DataFrame:
    return steps.with_columns(pl.col("names").list.join(_BETWEEN_NAMES))


def _trace(steps: pl.DataFrame, wakes: pl.DataFrame) -> dict[str, Trace]:
    diary = _Diary(wakes)
    lessons: dict[str, list[_Step]] = {}
    for step in map(_Step._make, steps[list(_Step._fields)].iter_rows()):
        lessons.setdefault(step.lesson, []).append(step)
    return {lesson: Trace(diary, its_steps) for lesson, its_steps in lessons.items()}


def lesson_traces(study: Study) -> Traces:
    """Follow every lesson of the traced, finished trials through the notes."""
    finished = study.steps.join(study.finished, on="trial", how="semi", maintain_order="left")
    steps = _flat(finished).partition_by("trial", as_dict=True)
    lives, chances = [], []
    for trial, wakes in diaries(study):
        if (trial,) not in steps:
            continue
        for lesson, trace in _trace(steps[trial,], wakes).items():
            key = (trial, lesson, trace.steps[0].kind)
            lives.append((*key, trace.steps[-1].truth, *trace.life()))
            chances += [(*key, *chance) for chance in trace.chances()]
    trials = study.trials.select("trial", "folder", "trial_id", "arm", "seed", "strategy")
    life_rows, chance_rows = (
        trials.join(pl.DataFrame(rows, schema, orient="row"), on="trial", maintain_order="left_right")
        for rows, schema in ((lives, _LIFE), (chances, _CHANCE))
    )
    cause = pl.col("how").replace_strict(CAUSES, return_dtype=pl.String)
    return Traces(life_rows, chance_rows.with_columns(cause=cause))
