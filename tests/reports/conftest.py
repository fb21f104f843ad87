"""Real ledgers with rows written by hand, so that each test knows the right answer."""

import io
import json
import shutil
from collections import defaultdict
from contextlib import closing

import pytest
from rich.console import Console

import reports
from ledger.connection import create
from ledger.files import LEDGER
from ledger.fold import fold
from ledger.spool import Spool
from reports.terminal.report import print_summary

NOW = "2026-01-01T00:00:00Z"


class Run:
    def __init__(self, folder, blank):
        folder.mkdir()
        shutil.copy(blank, folder / LEDGER)
        self.folder, self.rows = folder, defaultdict(list)

    def add(self, table, trial_id, **row):
        self.rows[table].append({"trial_id": trial_id, **row})

    def define(self, trials_finished=0, **definition):
        row = {"defined_at": NOW, "definition": json.dumps(definition), "trials_finished": trials_finished}
        self.rows["studies"].append(row)

    def trial(self, memory, seed, score=0.5, *, business="shop", agent="bot", repeat=1, days=3, **changes):
        """Idle makes 1,000 and the expert 2,000."""
        arm = changes.pop("arm", f"{business}/{agent}/{memory}")
        row = {
            "kind": "trial", "arm": arm, "business": business, "seed": seed, "repeat": repeat, "agent": agent,
            "agent_kind": "model", "memory": memory, "strategy": memory, "status": "finished", "days": days,
            "settings": json.dumps({"days": days, **changes.pop("settings", {})}), "days_done": days,
            "first_wake": 1, "wakes_done": days, "last_wake": days, "unit": "GBP", "score": score,
            "outcome": None if score is None else round(1000 + 1000 * score, 2), "idle_outcome": 1000,
            "expert_outcome": 2000, "perfect": None if score is None else score >= 1, "business_version": 1,
            "daybook_version": "0.1.0", "updated_at": NOW, "trial_id": f"{arm}/{seed}.{repeat}",
        } | changes  # fmt: skip
        self.rows["trials"].append(row)
        return row["trial_id"]

    def arm(self, memory, scores, **changes):
        return [self.trial(memory, seed, score, **changes) for seed, score in enumerate(scores)]

    def notes(self, trial_id, texts, shown=None, ended_by="end_wake", brief="brief", tools="tools"):
        """One wake a day. Unless `shown` says otherwise, each is shown what the last one left."""
        for day, (text, seen) in enumerate(zip(texts, shown or ["", *texts], strict=False), 1):
            self.add(
                "notes", trial_id, day=day, wake=day, text=text, files=json.dumps({"notes.md": len(text)})
            )
            self.add(
                "wakes", trial_id, day=day, wake=day, ended_by=ended_by, brief_id=brief, tools_id=tools,
                notes_shown=seen, situation="", state_hash="", closed_at=NOW,
            )  # fmt: skip

    def lesson(self, trial_id, steps, name="Mill Lane", kind="said_once"):
        for day, step in steps:
            self.add(
                "lessons", trial_id, day=day, wake=day, lesson=name, kind=kind, truth=f"{name}: keep off it",
                names=json.dumps([name]), step=step, detail="",
            )  # fmt: skip

    def choice(self, trial_id, day, made, best=0, fixed=-10, *, expert=0, kind="rate", **changes):
        row = {
            "decision": kind, "kind": kind, "case_id": "P1", "option": "a", "expert_option": "b", "made": made,
            "fixed": fixed, "best": best, "expert": expert, "actual": -999, "wasted": 0,
        } | changes  # fmt: skip
        self.add("choices", trial_id, day=day, wake=day, **row)

    def cause(self, trial_id, lesson, kind, began, ended=None):
        data = json.dumps({"lesson": lesson, "kind": kind, "truth": f"{lesson}: matters"})
        for event, day in (("cause_began", began), ("cause_ended", ended)):
            if day:
                self.add("events", trial_id, day=day, kind=event, exogenous=True, data=data)

    def call(self, trial_id, **changes):
        row = {"served_model": "m1", "input_tokens": 2000, "cached_tokens": 1500, "cost_usd": 0.01} | changes
        self.add("model_calls", trial_id, day=1, wake=1, turn=1, called_at=NOW, **row)

    def save(self):
        with closing(Spool(self.folder)) as spool, spool.transaction():
            spool.append(self.rows)
        self.rows.clear()
        fold(self.folder)
        return self.folder

    def load(self, **options):
        return reports.load(self.save(), **options)

    def summary(self):
        return reports.summarise(self.load())


@pytest.fixture(scope="session")
def blank_ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("blank") / LEDGER
    create(path)
    return path


@pytest.fixture
def new_run(tmp_path, blank_ledger):
    return lambda name: Run(tmp_path / name, blank_ledger)


@pytest.fixture
def written(new_run):
    return new_run("run")


@pytest.fixture(scope="session")
def printed():
    def printed(summary):
        console = Console(file=io.StringIO(), width=80)
        print_summary(summary, console)
        return console.file.getvalue()

    return printed
