import shutil
from pathlib import Path

import duckdb
import pytest

import trials
from trials.replay.regret import horizon

QUICK = ("--no-report", "--workers", 0, "--out", "r")


def sql(query, folder="r"):
    return trials.Run(folder).sql(query).rows()


@pytest.fixture
def played(daybook, bakery):
    agents = [word for agent in ("idle", "random", "apprentice", "expert") for word in ("--agent", agent)]
    daybook("run", "--business", bakery, *agents, "--seeds", "0-1", *QUICK)
    return daybook


def test_a_study_is_recorded_whole_and_its_regrets_add_up(played):
    scores = dict(sql("SELECT agent, avg(score) FROM trials GROUP BY agent"))
    assert (scores["idle"], scores["expert"]) == (0, 1)
    assert sql("SELECT DISTINCT sum(amount) FROM postings GROUP BY trial_id, day") == [(0,)]
    assert sql("SELECT count(*), count(DISTINCT (trial_id, wake)) FROM wakes") == [(8 * 21, 8 * 21)]
    assert sql("SELECT count(*) FROM texts") == [(2,)]
    # The casework comes to what luck makes it, and regret charges what was expected. The rest is exact.
    gaps = sql("""
        SELECT expert_outcome - outcome - (max(actual) FILTER (agent = 'expert') OVER (PARTITION BY seed) - actual),
            regret - direct
        FROM trials JOIN (SELECT trial_id, sum(regret) AS regret FROM regret GROUP BY ALL) USING (trial_id)
        JOIN (
            SELECT trial_id, sum(actual) AS actual, sum(expert - made) AS direct FROM choices GROUP BY ALL
        ) USING (trial_id)""")
    assert len(gaps) == 8
    assert all(gap == regret for gap, regret in gaps)
    ((notes,),) = sql(
        "SELECT text FROM notes WHERE trial_id = 'bakery-apprentice-scratchpad-s1' AND day = 21"
    )
    assert Path("r/notes/bakery-apprentice-scratchpad-s1/notes.md").read_text() == notes != ""

    shown = played("show", "r", "idle-scratchpad-s0", "--day", 12).out
    assert all(part in shown for part in ("Day 12 of 21", "> end_wake", "The expert would have called"))
    assert "nearest is day 21" in played("show", "r", "idle-scratchpad-s0", "--day", 99, code=2).err
    assert "fits 2 trials" in played("show", "r", "idle", code=2).err


def test_verify_passes_an_honest_ledger_and_finds_an_altered_one(played):
    assert "8 of 8" in played("verify", "r", "--workers", 0).out
    with duckdb.connect("r/ledger.duckdb") as ledger:
        ledger.execute("DELETE FROM actions WHERE trial_id LIKE '%expert%s1' AND day = 15 AND tool = 'bake'")
    assert "expert-scratchpad-s1: wake 15" in played("verify", "r", "--workers", 0, code=1).out


def test_repeating_a_command_does_nothing_twice_and_more_seeds_extend_it(daybook, bakery):
    command = ("run", "--business", bakery, *QUICK)
    daybook(*command)
    before = sql("FROM wakes")
    daybook(*command)
    assert sql("FROM wakes") == before
    assert "21 for days" in daybook(*command, "--days", 5, code=2).err
    daybook(*command, "--seeds", "0-1", "--memory", "scratchpad", "--memory", "none")
    assert sql("SELECT count(*) FROM wakes") == [(4 * 21,)]
    assert sql("FROM wakes WHERE trial_id = 'bakery-apprentice-scratchpad-s0'") == before
    assert "'none' for memory" in daybook(*command, code=2).err


def test_regret_that_was_skipped_is_filled_in_later_even_from_the_ledger_alone(daybook, bakery):
    daybook("run", "--business", bakery, "--agent", "random", "--no-regret", *QUICK)
    assert sql("SELECT count(*) FROM regret") == [(0,)]
    Path("copy").mkdir()
    shutil.copy("r/ledger.duckdb", "copy")
    assert trials.Run("copy").status().wakes_without_regret == 21
    daybook("resume", "r", "--no-report")
    daybook("resume", "copy", "--no-report")
    assert len(sql("FROM regret")) == 21
    assert sql("FROM regret ORDER BY wake") == sql("FROM regret ORDER BY wake", "copy")


def test_a_planted_mistake_is_the_worst_wake(tmp_path, bakery):
    agent = {"name": "expert", "absent_on": [13]}
    run = trials.run(businesses=bakery, agents=agent, out=tmp_path, workers=0)
    assert run.sql("SELECT day FROM regret WHERE regret <> 0").rows() == [(13,)]


def test_the_look_ahead_is_bounded_in_a_long_trial_and_whole_in_a_usual_one():
    assert {horizon(day, 28, 28) for day in range(1, 29)} == {28}
    assert all(28 <= horizon(day, 3650, 28) - day < 56 for day in range(1, 3500))


def test_a_business_with_no_expert_runs_without_scores(daybook, bakery):
    Path("plain.py").write_text(Path(bakery).read_text().replace("    expert = expert\n", ""))
    daybook("run", "--business", "plain.py", "--out", "r", "--workers", 0)
    assert sql("SELECT status, score, outcome > idle_outcome FROM trials") == [("finished", None, True)]
    assert "has no expert" in daybook("run", "--business", "plain.py", "--agent", "expert", code=2).err


def test_a_pool_of_processes_gives_what_one_thread_does(tmp_path, bakery):
    agent = {"name": "apprentice", "slip": 0.2}
    runs = [
        trials.run(businesses=bakery, agents=agent, seeds="0-2", repeats=2, workers=n, out=tmp_path / str(n))
        for n in (0, 2)
    ]
    for table in ("actions", "regret", "notes", "postings"):
        assert runs[0].sql(f"FROM {table} ORDER BY ALL").equals(runs[1].sql(f"FROM {table} ORDER BY ALL"))
    assert runs[0].trials["outcome"].n_unique() > 3


def test_flags_that_add_an_arm_or_change_order_find_the_run_that_they_extend(daybook, bakery):
    command = ("run", "--business", bakery, "--no-report", "--workers", 0)
    for strategies in (["journal"], ["none", "journal"], ["journal", "none"]):
        daybook(*command, *(f"--memory={name}" for name in strategies))
    (folder,) = Path("runs").iterdir()
    assert sql("SELECT count(*) FROM wakes", folder) == [(2 * 21,)]
    daybook(*command, "--memory=playbook")
    assert len(list(Path("runs").iterdir())) == 2


def test_an_edited_business_goes_on_only_if_its_past_is_the_same(daybook, process, bakery):
    source = Path(bakery).read_text()
    Path("deli.py").write_text(source)
    daybook("run", "--business", "deli.py", *QUICK)
    Path("deli.py").write_text(f"{source}\n# a comment\n")
    daybook("resume", "r", "--seeds", "0-1", "--no-report")
    Path("deli.py").write_text(source.replace("= 400, 150", "= 900, 150"))
    assert "has changed since" in process("resume", "r", "--seeds", "0-2", code=2).err
    assert sql("SELECT count(*) FROM trials") == [(2,)]


def test_a_schedule_can_be_ended(daybook, bakery):
    daybook("run", "--business", bakery, "--days", 1, "--every", "1h", *QUICK)
    assert "options: " in daybook("resume", "r", "--every", "often", code=2).err
    daybook("resume", "r", "--every", 0, "--no-report")
    assert "every" not in Path("r/study.toml").read_text()
