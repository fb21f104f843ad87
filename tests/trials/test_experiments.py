import asyncio
import random
import shutil
from pathlib import Path

import pytest

import trials
from benchmarks import planted, probe_power
from tests.standin.server import StandIn
from trials.experiments.probe import fault_of, worth_of
from trials.experiments.search import search
from trials.play.scripted import STEADY, Character
from trials.play.trial import build_world

TRIAL = "bakery-apprentice-scratchpad-s0"


def sql(query, folder="r"):
    return trials.Run(folder).sql(query).rows()


@pytest.fixture
def recorded(daybook, bakery):
    """At `easy`, where there is no luck."""
    daybook(
        "run", "--business", bakery, "--set", "difficulty=easy", "--out", "r", "--workers", 0, "--no-report"
    )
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
    assert "10 wakes" in done.err, "six with the notes wiped, and four past the first week"
    wiped, week_old = done.json()["worth"]
    assert wiped["low"] > 0
    assert wiped["saved"] > 0 < week_old["saved"]
    assert {morning["kept"] for morning in done.json()["mornings"]} == {0}
    assert "they help" in recorded("probe", "r", TRIAL, "--mornings", 6).out
    assert sql("SELECT count(*) FROM wakes") == [(21 + 10,)]
    assert "3 wakes" in recorded("probe", "r", TRIAL, "--day", 12, "--dry-run").err
    assert "1 of 1" in recorded("report", "r").out


@pytest.mark.parametrize(
    ("options", "fault"),
    [({"lapse": 1}, "note-taking"), ({"keeps": "conclusions"}, "reasoning"), ({}, "undecided")],
)
def test_a_diagnosis_tells_one_that_writes_nothing_from_one_that_cannot_use_a_log(
    daybook, bakery, options, fault
):
    memory = {"name": "playbook", "cap": 8000}
    trials.run(businesses=bakery, agents={"name": "apprentice", **options}, memory=memory, workers=0, out="r")
    found = daybook("probe", "r", "bakery", "--diagnose", "--no-week-old", "--json").json()
    assert found["fault"] == fault
    assert sum(morning["true"] for morning in found["mornings"]) < 0


def test_reasoning_is_at_fault_only_if_good_notes_leave_a_loss_that_the_truth_cures():
    def fault(**regrets):
        return fault_of([{name: [each * n] for name, each in regrets.items()} for n in range(1, 9)])

    assert fault(kept=5, good=5, true=-1) == "reasoning"
    assert fault(kept=9, good=5, true=0) == "both"
    assert fault(kept=5, good=5, true=4) == fault(kept=0, good=0, true=-3) == "undecided"


def test_blame_finds_a_planted_false_line_among_true_ones(recorded):
    ((notes,),) = sql("SELECT text FROM notes WHERE day = 13")
    unmentioned = next(
        cafe for cafe in ("Anchor", "Beacon", "Copper", "Ember", "Fable", "Ivy") if cafe not in notes
    )
    lines = notes.split("\n")
    lines.insert(3, false := f"- {unmentioned}: 5 extra loaves")
    Path("planted.md").write_text("\n".join(lines))
    recorded("fork", "r", TRIAL, "--day", 14, "--notes", "planted.md")
    blame = ("blame", "r", "fork", "--day", 14, "--repeats", 1)
    assert "not told apart" in recorded(*blame, "--max-wakes", 10).out
    found = recorded(*blame, "--json").json()
    assert [(each["text"], each["saved"]) for each in found["culprits"]] == [(false, 7.5)]
    assert "at least 10" in recorded(*blame, "--max-wakes", 9, code=2).err


def test_blame_finds_a_line_that_displaced_a_true_one_even_where_the_harm_could_be_put_right(daybook):
    daybook("run", "--business", "cash", "--days", 24, "--out", "r", "--workers", 0, "--no-report")
    ((day, notes, true),) = sql("""
        SELECT paid.day, text, line FROM actions AS paid JOIN notes ON notes.wake = paid.wake - 1,
            unnest(string_split(text, chr(10))) AS lines(line)
        WHERE tool = 'pay' AND line LIKE '% discount:%' AND contains(result, split_part(line, ' ', 2))
        ORDER BY ALL LIMIT 1""")
    false = f"{true.partition(':')[0]}: none"
    Path("planted.md").write_text(notes.replace(true, false))
    daybook("fork", "r", "cash", "--day", day, "--notes", "planted.md")
    found = daybook("blame", "r", "fork", "--day", day, "--repeats", 1, "--unmended", "--json").json()
    assert [(each["text"], each["was"]) for each in found["culprits"]][:1] == [(false, true)]


def searched(regret, allowed=150):
    async def play(parts, repeats):
        return [[regret(set(part), repeat) for repeat in repeats] for part in parts]

    result = asyncio.run(search(play, range(40), 3, allowed))
    assert result.plays <= allowed
    return result


@pytest.mark.parametrize("bad", range(0, 40, 7))
def test_a_bad_line_is_found_though_a_sound_one_beside_it_cancels_it_exactly(bad):
    result = searched(lambda gone, _: 10 * (bad not in gone) + 10 * (bad + 1 in gone), allowed=300)
    assert result.findings == [(bad, 10, True)]


def test_large_slips_seldom_hide_a_bad_line_or_convict_a_sound_one():
    def trial(seed, harm):
        rng = random.Random(seed)
        return searched(lambda gone, _: harm * (seed % 40 not in gone) + 100 * (rng.random() < 0.15)).findings

    assert sum([each.change for each in trial(seed, 10)][:1] == [seed % 40] for seed in range(50)) >= 40
    assert sum(any(each.sure for each in trial(seed, 0)) for seed in range(50)) <= 2


def test_a_probe_with_a_model_stops_at_the_cap_and_goes_on_without_paying_twice(recorded):
    with StandIn() as server:
        model = server.agent("chat")
        probe = ("probe", "r", TRIAL, "--mornings", 2, "--no-week-old", "--agent", model["name"])
        probe += ("--base-url", model["base_url"])
        assert "Raise --max-cost" in recorded(*probe, "--max-cost", 0.0001, code=3).err
        assert server.requests == []
        assert recorded(*probe, "--max-cost", 5, "--json").json()["wakes_played"] == 4
        paid = len(server.requests)
        recorded(*probe)
        assert len(server.requests) == paid


@pytest.mark.parametrize(
    ("proof", "business"), [("mistakes", "ward"), ("deletions", "desk"), ("lines", "desk")]
)
def test_a_fault_planted_in_a_noisy_trial_is_found(proof, business):
    assert planted.prove(proof, business, [0, 1, 2])["found"] == [0, 1, 2]


@pytest.mark.parametrize("business", ["cash", "stores"])
def test_the_apprentice_gains_by_noting_the_work_that_it_left_undone(business):
    (spec,) = planted.plan_of(business, [0]).trials
    trial, gain = planted.moments(spec, STEADY), 0
    for moment in trial[20:28]:
        world = build_world(spec, moment.state)
        reminded = planted.play_wake(spec, world, moment.notes, Character(absent_on=(moment.day,)))
        gain += planted.outcome_from(spec, world.save(), reminded, STEADY)
        gain -= planted.outcome_from(spec, world.save(), trial[moment.wake].notes, STEADY)
    assert gain > 0


def test_a_probes_verdict_survives_one_huge_saving_and_needs_the_mean_on_its_side():
    assert worth_of("wiped", [[1], [2], [3], [4], [5], [900], [0]]).verdict == "they help"
    assert worth_of("wiped", [[-1, -2], [-3, -4], [-5, -6]]).verdict == "they hurt"
    assert worth_of("wiped", [[1], [2], [3], [900]]).verdict == "undecided"
    assert worth_of("wiped", [*([n] for n in range(1, 20)), [-900]]).verdict == "undecided"
    assert worth_of("wiped", [[0], [0]]).verdict == "undecided"


def test_a_probe_detects_that_notes_help_in_under_half_the_wakes_of_whole_trials(tmp_path):
    length, seeds, power, _ = probe_power.measure("ward", [0, 1, 2], tmp_path)
    assert power[length - 1, 1] == 1
    assert (length - 1) + length <= seeds * length
