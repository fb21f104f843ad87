"""A study as the measures see it: small frames, read from one or more ledgers."""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec
import polars as pl

from ledger.files import LedgerError
from ledger.reading import read
from reports.reading import queries
from reports.reading.naming import arms_named
from reports.reading.pooling import kept_apart
from reports.reading.traits import PLAYERS, labels, levels

Measure = Literal["score", "outcome", "perfect", "learning"]
Compared = Measure | Literal["value_share"]
"""Learning is compared in value where the arms have inferred lessons."""

NOTES_BUDGET = 120_000_000
"""Characters of notes that `load` reads. A larger study has its first seeds traced, and says so."""
WAKE_WEIGHT = 5_000
"""What tracing a wake costs apart from its notes, in characters."""
WORLD = ["business", "business_version", "edition", "settings"]
"""Results are never pooled across these. The settings include the length."""


class Analysis(msgspec.Struct, frozen=True):
    """What the study file said, in advance, that it would test."""

    primary: Measure | None = None
    comparisons: list[tuple[str, str]] = []
    margin: float | None = None


class _Frame:
    """The answer to the query of the same name, waited for if it is still being read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, study: "Study", owner: type) -> pl.DataFrame:
        return study.frames[self._name].result()


@dataclass(frozen=True)
class Study:
    """Every frame of trial rows has `trial`, a number that is unique across the folders. Join on it.

    `steps`, `notes`, `planted` and `causes` cover the trials marked `traced`, and the others cover all.
    `steps` and `chances` are of told lessons, and `causes` and `choices` of inferred ones.
    """

    folders: list[Path]
    warnings: list[str]
    all_trials: pl.DataFrame
    frames: Mapping[str, Future[pl.DataFrame]]
    left_out: int = 0
    """Trials of the grid that are not here, since the study was confined to other seeds or arms."""

    definitions = _Frame()
    changes = _Frame()
    checks = _Frame()
    chances = _Frame()
    chances_by_kind = _Frame()
    choices = _Frame()
    choices_by_kind = _Frame()
    causes = _Frame()
    regret = _Frame()
    costly_wakes = _Frame()
    metrics = _Frame()
    calls = _Frame()
    actions = _Frame()
    blanks = _Frame()
    endings = _Frame()
    prompts = _Frame()
    steps = _Frame()
    notes = _Frame()
    planted = _Frame()

    @cached_property
    def trials(self) -> pl.DataFrame:
        """The study's grid, without forks and probes."""
        return self.all_trials.filter(kind="trial")

    @cached_property
    def finished(self) -> pl.DataFrame:
        """The trials that are scored. One that is paused or failed is counted, and is never a loss."""
        return self.trials.filter(status="finished")

    @cached_property
    def priced(self) -> pl.DataFrame:
        """`finished`, with costs that can be averaged: the mean of an arm's known costs is not its cost."""
        whole = pl.col("cost_usd").is_not_null().all().over("arm")
        return self.finished.with_columns(
            cost_usd=pl.when(whole).then("cost_usd"),
            memory_cost_usd=pl.when(whole).then(pl.col("memory_cost_usd").fill_null(0)),
        )

    @cached_property
    def unconfined(self) -> pl.DataFrame:
        """The trials that a command played outside the sandbox."""
        begun = self.trials.filter(pl.col("wakes_done") > 0, agent_kind="command")
        return begun.filter(~pl.col("confined").fill_null(False))

    @cached_property
    def seeds(self) -> pl.Series:
        """Those with a finished trial, in order."""
        return self.finished["seed"].unique().sort()

    @cached_property
    def days_by_arm(self) -> dict[str, pl.DataFrame]:
        return dict(self.by_arm(self.chances))

    @cached_property
    def choices_by_arm(self) -> dict[str, pl.DataFrame]:
        return dict(self.by_arm(self.choices))

    @cached_property
    def arms(self) -> pl.DataFrame:
        """One row an arm. `control` has no notes and all else the same. `label` is a short name."""
        same = [*WORLD, "agent"]
        arms = self.trials.select("arm", *same, "agent_kind", "memory", "strategy", "days", "unit")
        arms = arms.unique("arm", keep="first").sort("arm")
        arms = arms.with_columns(label=pl.Series(labels(arms.to_dicts()), dtype=pl.String))
        controls = arms.filter(strategy="none").sort(pl.col("memory") != "none", maintain_order=True)
        controls = controls.unique(same, keep="first").select(*same, control="arm")
        return arms.join(controls, on=same, how="left", maintain_order="left").with_columns(
            control=pl.when(pl.col("strategy") != "none").then("control")
        )

    def arms_as_named(self) -> list[dict[str, Any]]:
        """Each arm, with the names and `factors` that its study gave it, and the `runs` that hold it."""
        names = self.trials.group_by("arm").agg(
            pl.col("^named_.*$").first(), pl.col("factors").drop_nulls().last(), runs=pl.col("run").unique()
        )
        arms = self.arms.join(names, on="arm", maintain_order="left").to_dicts()
        return [arm | {"runs": set(arm["runs"])} for arm in arms]

    @cached_property
    def analyses(self) -> list[Analysis]:
        """The latest analysis of each folder."""
        latest = self.definitions.unique("run", keep="last", maintain_order=True)
        found = [json.loads(text).get("analysis") or {} for text in latest["definition"]]
        try:
            return msgspec.convert(found + [{}] * (len(self.folders) - len(found)), list[Analysis])
        except msgspec.ValidationError as error:
            raise LedgerError(f"the study's analysis cannot be read: {error}") from error

    @property
    def analysis(self) -> Analysis:
        """It was named in advance only if every folder named it."""
        first, *others = self.analyses
        return first if all(other == first for other in others) else Analysis()

    @cached_property
    def graded(self) -> pl.DataFrame:
        """The finished trials in which every wake has its regret, with their total."""
        totals = self.regret.group_by("trial").agg(pl.col("regret", "wakes").sum())
        return self.finished.join(totals, on="trial").filter(pl.col("wakes") >= pl.col("wakes_done"))

    @cached_property
    def seeds_added(self) -> bool:
        """Whether a study gained seeds when some of its results could already be seen."""
        known: dict[int, set[int]] = {}
        for run, text, finished in self.definitions.iter_rows():
            seeds = set(json.loads(text).get("seeds") or ())
            if finished and seeds - known.get(run, seeds):
                return True
            known[run] = known.get(run, set()) | seeds
        return False

    def of_finished(self, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The rows that belong to finished trials of the grid, with their arm and seed."""
        return frame.join(self.finished.select("trial", "arm", "seed", *columns), on="trial")

    def by_arm(
        self, frame: pl.DataFrame, trials: pl.DataFrame | None = None
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each arm's rows for its finished trials, or for those given. One at a time keeps the memory small.

        They gain the trial's `days`, its `seed_place` in `seeds`, and the `repeats` of that seed.
        """
        keys = (self.finished if trials is None else trials).select(
            "trial",
            "arm",
            pl.col("days").cast(pl.Int32),
            seed_place=pl.lit(self.seeds).search_sorted(pl.col("seed")),
            repeats=pl.len().over("arm", "seed"),
        )
        for arm in self.arms["arm"]:
            own = keys.filter(arm=arm).drop("arm")
            # An arm's trials are numbered close together, so this spares the join most of the rows.
            near = frame.filter(pl.col("trial").is_between(own["trial"].min() or 0, own["trial"].max() or 0))
            yield arm, near.join(own, on="trial", maintain_order="left")

    def against_control(self, frame: pl.DataFrame, *keys: str) -> pl.DataFrame:
        """Beside each arm's row, its control's row for the same seed and keys, suffixed `_control`."""
        return frame.join(self.arms.select("arm", "control"), on="arm").join(
            frame.rename({"arm": "control"}), on=["control", "seed", *keys], how="left", suffix="_control"
        )


def load(
    *folders: str | os.PathLike[str],
    seeds: Collection[int] | None = None,
    arms: Sequence[str] = (),
    notes_budget: float = NOTES_BUDGET,
) -> Study:
    """Read run folders as one study. The ledgers are closed again before anything is measured.

    `seeds` and `arms` confine it. A name in `arms` is that of an arm, or of a business, agent or strategy.
    """
    with loading(*folders, seeds=seeds, arms=arms, notes_budget=notes_budget) as study:
        return study


@contextmanager
def loading(
    *folders: str | os.PathLike[str],
    seeds: Collection[int] | None = None,
    arms: Sequence[str] = (),
    notes_budget: float = NOTES_BUDGET,
) -> Iterator[Study]:
    """Give the study while a thread still reads it, so that Python and DuckDB can have a core each."""
    if not folders:
        raise LedgerError("no run folder was given.")
    with read(*folders) as reader, ThreadPoolExecutor(1) as thread:
        source = queries.Source(reader.connection, len(reader.folders))
        whole = Study(reader.folders, reader.warnings, kept_apart(source.trials(), reader.folders), {})
        trials, left_out = whole.all_trials, 0
        if arms or seeds is not None:
            trials = _confined(whole, seeds, arms)
            left_out = len(whole.trials) - len(trials.filter(kind="trial"))
            source.keep_only(trials["trial"].to_list())
        trials = _choose_traced(trials, source.frame(queries.NOTES_SIZE), notes_budget)
        source.mark_traced(trials.filter("traced")["trial"].to_list())
        frames = {name: thread.submit(source.frame, query) for name, query in queries.FRAMES.items()}
        # A runner cannot fold while the ledger is open.
        thread.submit(reader.connection.close)
        yield Study(reader.folders, reader.warnings, trials, frames, left_out)
    for frame in frames.values():
        frame.result()


def _confined(study: Study, seeds: Collection[int] | None, names: Sequence[str]) -> pl.DataFrame:
    """The chosen trials, and all that branches from them."""
    arms, where = study.arms_as_named(), " with ".join(map(str, study.folders))
    known = (
        [arm[key] for key in ("arm", "label", "business", *PLAYERS)]
        + [level if name in PLAYERS else f"{name}={level}" for name, level in own.items()]
        for arm, own in zip(arms, levels(arms), strict=True)
    )
    kept = study.trials.filter(pl.col("arm").is_in(list(arms_named(known, names, where))))
    if seeds is not None and (kept := kept.filter(pl.col("seed").is_in(list(seeds)))).is_empty():
        raise LedgerError(f"{where} has no trial{' of those arms' * bool(names)} on any of those seeds.")
    found = [kept]
    while len(found[-1]):
        parents = found[-1].select("run", parent_trial_id="trial_id")
        found.append(study.all_trials.join(parents, on=parents.columns, how="semi"))
    return pl.concat(found).sort("trial")


def _choose_traced(trials: pl.DataFrame, sizes: pl.DataFrame, budget: float) -> pl.DataFrame:
    """Take whole trials, lowest seeds first, with an even share of the budget for each arm."""
    weight = pl.col("characters").fill_null(0) + WAKE_WEIGHT * pl.col("wakes_done").cast(pl.Int64)
    queue = (
        trials.filter(kind="trial")
        .select("trial", "arm", "status", "repeat", "seed", "wakes_done")
        .join(sizes, on="trial", how="left")
        .sort(pl.col("status") != "finished", "repeat", "seed", "trial")
        .with_columns(weight=weight)
        .with_columns(ahead=(pl.col("weight").cum_sum() - pl.col("weight")).over("arm"))
        .sort("ahead", "trial")
    )
    chosen = queue.filter((pl.col("ahead") == 0) | (pl.col("weight").cum_sum() <= budget))
    return trials.with_columns(traced=pl.col("trial").is_in(chosen["trial"].to_list()))
