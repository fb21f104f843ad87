"""What a trial with inferred lessons leaves in the ledger."""

import shutil
from pathlib import Path

import duckdb
import pytest

import trials


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """It has days with no wake."""
    folder = tmp_path_factory.mktemp("stores")
    return trials.run(businesses="stores", agents=["idle", "expert"], days=28, workers=0, out=folder)


def test_news_has_the_wake_that_saw_it_and_a_chance_the_wake_that_could_take_it(stores):
    days = dict(stores.sql("SELECT DISTINCT wake, day FROM wakes").rows())
    steps = stores.sql(f"SELECT step, day, wake FROM lessons WHERE wake < {max(days)}").rows()
    news = [(day, wake) for step, day, wake in steps if step in ("revealed", "reversed")]
    chances = [(day, wake) for step, day, wake in steps if step in ("applied", "missed", "stale")]
    assert all(days.get(wake - 1, 0) <= day <= days[wake] for day, wake in news)
    assert all(days[wake] <= day <= days[wake + 1] for day, wake in chances)
    assert news and chances
    assert stores.sql("FROM lessons ANTI JOIN wakes USING (trial_id, wake)").is_empty()
    assert stores.sql("FROM choices ANTI JOIN wakes USING (trial_id, wake, day)").is_empty()
    mornings = "FROM lessons WHERE kind IN ('rate', 'rule', 'lag')"
    assert stores.sql(mornings).height
    assert stores.sql(f"FROM ({mornings}) ANTI JOIN wakes USING (trial_id, wake, day)").is_empty()


def test_the_expert_has_no_regret_and_all_of_the_gap_but_the_casework_is_charged_to_a_wake(stores):
    graded = "FROM regret JOIN trials USING (trial_id)"
    assert stores.sql(f"SELECT DISTINCT regret {graded} WHERE agent = 'expert'").rows() == [(0,)]
    ((gap, regret),) = stores.sql(
        f"SELECT any_value(expert_outcome - outcome), sum(regret) {graded} WHERE agent = 'idle'"
    ).rows()
    ((direct, actual),) = stores.sql(
        """SELECT sum(expert - made), sum(if(agent = 'expert', actual, -actual))
        FROM choices JOIN trials USING (trial_id)"""
    ).rows()
    assert regret - direct == gap - actual > 0


def test_a_replay_notices_a_choice_that_is_worth_something_else(stores, daybook):
    Path("copy").mkdir()
    shutil.copy(stores.folder / "ledger.duckdb", "copy")
    with duckdb.connect("copy/ledger.duckdb") as ledger:
        ledger.execute("UPDATE choices SET best = best + 0.01 WHERE day = 1 AND contains(trial_id, 'idle')")
    said = daybook("verify", "copy", "--workers", 0, code=1).out
    assert "recorded choices of day 1" in said
    assert "1 of 2" in said


def test_the_coach_tells_inferred_lessons_too(bakery, tmp_path):
    run = trials.run(businesses=bakery, memory="coached", regret=False, workers=0, out=tmp_path / "r")
    told = """SELECT contains(notes_shown, truth) FROM lessons JOIN wakes USING (trial_id, wake)
        WHERE kind = 'rule' AND step = 'revealed'"""
    assert set(run.sql(told).rows()) == {(True,)}
