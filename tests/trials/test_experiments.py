import shutil
from pathlib import Path

import pytest

import trials

TRIAL = "bakery-apprentice-scratchpad-s0"


def sql(query, folder="r"):
    return trials.Run(folder).sql(query).rows()


@pytest.fixture
def recorded(daybook, bakery):
    daybook("run", "--business", bakery, "--out", "r", "--workers", 0, "--no-report")
    return daybook


def test_a_fork_that_changes_nothing_ends_as_its_parent_did_and_leaves_it_alone(recorded):
    original = f"FROM actions WHERE trial_id = '{TRIAL}' ORDER BY ALL"
    before = sql(original)
    assert "12 wakes" in recorded("fork", "r", TRIAL, "--day", 10, "--dry-run").err
    assert sql("SELECT count(*) FROM trials") == [(1,)]
    for _ in range(2):
        recorded("fork", "r", TRIAL, "--day", 10)
    assert sql("SELECT count(*), count(DISTINCT outcome), max(parent_trial_id) FROM trials") == [
        (2, 1, TRIAL)
    ]
    assert sql(f"SELECT min(day) FROM wakes WHERE trial_id <> '{TRIAL}'") == [(10,)]
    assert sql(original) == before


def test_a_fork_goes_on_with_another_agent_strategy_or_notes(recorded):
    Path("edited.md").write_text("- Ivy: 150 extra loaves")
    for change in (
        ("--agent", "idle"),
        ("--memory", "none"),
        ("--notes", "edited.md"),
        ("--memory", "playbook"),
    ):
        recorded("fork", "r", TRIAL, "--day", 10, *change)
    scores = [score for (score,) in sql("SELECT score FROM trials WHERE kind = 'fork' ORDER BY updated_at")]
    assert [score == 1 for score in scores] == [False, False, False, True]
    ((fork,),) = sql("SELECT trial_id FROM trials WHERE agent = 'idle'")
    recorded("fork", "r", fork, "--day", 15, "--agent", "expert")
    Path("copy").mkdir()
    assert "6 of 6" in recorded("verify", "r", "--workers", 0).out
    shutil.copy("r/ledger.duckdb", "copy")
    assert recorded("status", "copy", "--json").json()["counts"] == {"finished": 6}
    assert "nearest is day 21" in recorded("fork", "r", TRIAL, "--day", 40, code=2).err


def test_a_probe_measures_what_reading_the_notes_is_worth(recorded):
    done = recorded("probe", "r", TRIAL, "--mornings", 6, "--json")
    assert "18 wakes" in done.err
    wiped, week_old = done.json()["worth"]
    assert wiped["low"] > 0
    assert wiped["saved"] > 0 < week_old["saved"]
    assert {morning["kept"] for morning in done.json()["mornings"]} == {0}
    assert "they help" in recorded("probe", "r", TRIAL, "--mornings", 6).out
    assert sql("SELECT count(*) FROM wakes") == [(21 + 18,)]
    assert "1 of 1" in recorded("report", "r").out


def test_blame_finds_a_planted_false_line_among_true_ones(recorded):
    ((notes,),) = sql("SELECT text FROM notes WHERE day = 13")
    unmentioned = next(
        cafe for cafe in ("Anchor", "Beacon", "Copper", "Ember", "Fable", "Ivy") if cafe not in notes
    )
    lines = notes.split("\n")
    lines.insert(3, false := f"- {unmentioned}: 5 extra loaves")
    Path("planted.md").write_text("\n".join(lines))
    recorded("fork", "r", TRIAL, "--day", 14, "--notes", "planted.md")
    found = recorded("blame", "r", "fork", "--day", 14, "--repeats", 1, "--json").json()
    assert [(each["text"], each["saved"]) for each in found["culprits"]] == [(false, 7.5)]
    assert "No line" in recorded("blame", "r", TRIAL, "--day", 14, "--repeats", 1).out
    assert (
        "not told apart" in recorded("blame", "r", "fork", "--day", 14, "--repeats", 1, "--max-wakes", 3).out
    )
