"""A replay compares all that could be seen, and nothing that could not."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trials
from trials.play import catalog
from trials.play.playout import play_on
from trials.play.scripted import expert
from trials.play.spec import Played
from trials.play.trial import build_world, play_scripted
from trials.replay import regret, worlds
from trials.replay.verify import repeat_wake
from trials.running import loading

QUICK = ("--workers", 0, "--no-report")
EDITS = {
    "brief": ("You run a bakery", "You own a bakery"),
    "brief, cut": (
        "    def begin(",
        "    def brief(self):\n        return self.job()\n\n    def manual(self):\n        return {'Ovens': 'Hot.'}\n\n    def begin(",
    ),
    "tools": ("Set how many loaves", "Say how many loaves"),
    "situation": ("always has the radio on", "never has the radio on"),
    "result": ("The ovens are set", "The ovens are lit"),
    "postings": ("= 400, 150", "= 400, 151"),
    "lessons": ('f"{extra} extra loaves", names', 'f"{extra} more loaves", names'),
    "the expert": (
        "policy(seat, world.state.orders, world.state.extra)",
        "policy(seat, world.state.orders, {})",
    ),
}


def edit(old, new):
    text = Path("deli.py").read_text()
    assert old in text
    Path("deli.py").write_text(text.replace(old, new))


@pytest.fixture
def deli(daybook, bakery):
    shutil.copy(bakery, "deli.py")
    edit("    def begin(", "    def manual(self):\n        return {'Ovens': 'Hot.'}\n\n    def begin(")
    daybook("run", "--business", "deli.py", "--days", 8, "--out", "r", *QUICK)


@pytest.mark.parametrize("what", EDITS)
def test_a_change_to_anything_seen_is_named_by_verify_and_stops_a_resume(daybook, deli, what):
    edit(*EDITS[what])

    assert what.partition(",")[0] in daybook("verify", "r", "--workers", 0, code=1).out
    assert what.partition(",")[0] in daybook("resume", "r", "--seeds", "0-1", "--accept-edits", code=2).err
    assert trials.Run("r").status().counts == {"finished": 1}


def test_an_edit_that_is_undone_leaves_no_mark(daybook, deli):
    edit(*EDITS["result"])
    daybook("resume", "r", code=2)
    edit(*EDITS["result"][::-1])

    daybook("resume", "r", "--seeds", "0-1", *QUICK)

    assert trials.Run("r").sql("FROM changes").is_empty()


@pytest.fixture
def seed_1_differs(daybook, deli):
    daybook("resume", "r", "--seeds", "0-1", *QUICK)
    with duckdb.connect("r/ledger.duckdb") as ledger:
        ledger.execute("UPDATE trials SET expert_outcome = 1 WHERE seed = 1")


def test_an_edit_has_every_trial_replayed_at_once(daybook, seed_1_differs):
    edit("    def begin(", "    # A comment.\n    def begin(")

    assert "scale has moved" in daybook("resume", "r", *QUICK, code=2).err


def test_after_an_upgrade_a_finished_trial_is_replayed_when_it_is_built_on(
    daybook, seed_1_differs, monkeypatch
):
    monkeypatch.setattr(worlds, "code_of", lambda reference, source="": "a later release")

    daybook("resume", "r", *QUICK)
    daybook("fork", "r", "s0", "--day", 7)

    assert "scale has moved" in daybook("resume", "r", "--seeds", "0-2", *QUICK, code=2).err
    assert "scale has moved" in daybook("fork", "r", "s1", "--day", 7, code=2).err


def test_a_new_layout_of_the_state_orphans_nothing(daybook, bakery):
    shutil.copy(bakery, "deli.py")
    trial = trials.start("deli.py", out="r", days=4)
    trial.call("end_wake")
    trial.call("append_notes", text="kept")
    edit("    remarks: list[str]\n", "    remarks: list[str]\n    unused: int\n")
    edit("remarks=[])", "remarks=[], unused=7)")

    assert "> append_notes" in daybook("wake", "r").out
    while not trial.finished:
        trial.call("end_wake")

    daybook("fork", "r", "outside", "--day", 2, "--agent", "expert")
    assert "2 of 2" in daybook("verify", "r", "--workers", 0).out
    assert trials.Run("r").summary().regret[0].arm == "bakery/outside/scratchpad"


def test_an_outside_agent_is_not_served_by_an_edited_business(daybook, bakery):
    shutil.copy(bakery, "deli.py")
    trials.start("deli.py", out="r", days=4).call("end_wake")
    edit(*EDITS["brief"])

    assert "brief" in daybook("call", "r", "end_wake", code=2).err


def test_a_built_in_world_of_an_earlier_version_is_read_but_not_run(daybook, monkeypatch):
    daybook(
        "run", "--business", "desk", "--business", "ward", "--days", 2, "--no-regret", "--out", "r", *QUICK
    )
    desk = catalog.business("desk")
    monkeypatch.setattr(desk, "version", desk.version + 1)

    for command in (("resume", "r"), ("verify", "r", "--workers", 0), ("fork", "r", "desk", "--day", 2)):
        assert "Daybook 0.2.0 can run them" in daybook(*command, code=2).err
    assert daybook("report", "r", "--json").json()["finished"] == 2
    daybook("fork", "r", "ward", "--day", 2)


def test_a_result_that_was_altered_in_the_ledger_is_found(daybook, deli):
    with duckdb.connect("r/ledger.duckdb") as ledger:
        ledger.execute("UPDATE actions SET result = 'Done.' WHERE tool = 'bake' AND wake = 3")

    assert (
        "wake 3, on day 3, no longer gets the recorded result from bake"
        in daybook("verify", "r", "--workers", 0, code=1).out
    )


@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10**6), cut=st.integers(1, 49))
def test_regret_is_each_wakes_own_although_the_horizon_moves(bakery, seed, cut):
    keys = {"business": bakery, "agent": {"name": "apprentice", "slip": 0.3}, "days": 50, "seeds": seed}
    (spec,) = loading.from_file(None, keys)[0].trials
    moves = play_scripted(spec, Played(), None, 50)[0].moves

    position, first = regret.grade(spec, None, moves[:cut])
    rows = [*json.loads(first)["regret"], *json.loads(regret.grade(spec, position, moves[cut:])[1])["regret"]]

    world = build_world(spec)
    assert {row["horizon"] for row in rows} == {42, 50}
    for row, made in zip(rows, moves, strict=True):
        before = world.save()
        repeat_wake(world, made)
        direct = sum(choice.expert - choice.made for choice in world.log.collect().choices)
        if row["day"] in (21, 22, 23):
            ends = [
                play_on(build_world(spec, state).without_casework(), expert, row["horizon"])
                for state in (before, world.save())
            ]
            assert round(100 * float(row["regret"])) == ends[0] - ends[1] + direct
