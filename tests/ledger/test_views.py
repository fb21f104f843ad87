# ruff: noqa: F401, F811
import re

import duckdb
import pytest
from pytest import approx

import reports
from ledger.views import script
from reports.measures.causes import cause_traces
from tests.pages.runs import FORKED, altered, fleet, office, rows, value
from trials.check.curves import LAST, Curves, curves_of
from trials.play import catalog, scripted
from trials.play.playout import wakes

NOTED = "fleet/forgetter/scratchpad"


def views(folder):
    return [row["view_name"] for row in rows(folder, "FROM duckdb_views() WHERE NOT internal")]


def by_arm(found):
    return {row["arm"]: row for row in found}


def test_every_table_view_and_column_has_a_comment_and_a_line_in_the_docs(fleet, request):
    named = rows(
        fleet,
        "SELECT table_name AS name, comment FROM duckdb_tables() "
        "UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal",
    )
    manual = (request.config.rootpath / "docs" / "ledger.md").read_text()
    assert len(named) > 20
    assert [row["name"] for row in named if not row["comment"] or f"| `{row['name']}` |" not in manual] == []
    assert rows(fleet, "FROM duckdb_columns() WHERE NOT internal AND comment IS NULL") == []


def test_no_view_calls_the_if_that_a_client_of_duckdb_1_4_lacks():
    assert not re.search(r"\bif\(", script(), re.I)


def test_views_work_under_any_attach_name_beside_tables_of_the_same_names(fleet):
    counts = {view: value(fleet, f"SELECT count(*) FROM {view}") for view in views(fleet)}
    with duckdb.connect() as client:
        client.execute("CREATE TABLE trials (decoy INT); CREATE TABLE seed_results (decoy INT)")
        client.execute(f"""ATTACH '{fleet}/ledger.duckdb' AS "my run" (READ_ONLY)""")
        assert {view: len(client.sql(f'FROM "my run".{view}').fetchall()) for view in counts} == counts
    assert counts["leaderboard"] == 2


@pytest.mark.parametrize("run", ["fleet", "office"])
def test_a_branch_changes_no_view_but_its_own(run, request, altered):
    folder = request.getfixturevalue(run)
    tables = (
        "actions",
        "model_calls",
        "postings",
        "metrics",
        "checks",
        "lessons",
        "regret",
        "choices",
        "events",
    )
    twins = "* REPLACE (trial_id || '-twin' AS trial_id"
    branched = altered(
        folder,
        f"INSERT INTO trials SELECT {twins}, 'fork' AS kind, 9 AS score, 9 AS outcome) FROM trials",
        *(f"INSERT INTO {table} SELECT {twins}) FROM {table}" for table in tables),
    )
    for view in views(folder):
        before, after = (rows(each, f"FROM {view} ORDER BY ALL") for each in (folder, branched))
        if view == "branches":
            assert len(after) > len(before)
        elif view not in ("requests", "transcript"):
            assert after == [approx(row) for row in before], view


def test_the_leaderboard_agrees_with_the_report_when_repeats_are_uneven_and_trials_unfinished(fleet, altered):
    uneven = altered(
        fleet,
        "UPDATE trials SET seed = 0, repeat = seed + 1 WHERE seed IN (1, 2)",
        f"UPDATE trials SET status = 'paused', score = -5 WHERE seed = 7 AND arm = '{NOTED}'",
    )
    study, board = reports.load(uneven), rows(uneven, "FROM leaderboard")
    assert [(row["arm"], row["trials"], row["finished"], row["seeds"]) for row in board] == [
        (NOTED, 8, 7, 5),
        ("fleet/forgetter/none", 8, 8, 6),
    ]
    for arm in reports.outcomes(study).to_dicts():
        assert by_arm(board)[arm["arm"]]["score"] == approx(arm["score"]["mean"])
    (gain,), (expected,) = rows(uneven, "FROM memory_gain"), reports.memory_gain(study)["score"]
    assert (gain["seeds"], gain["score_gain"]) == (5, approx(expected["mean"]))
    assert 2.776 * gain["score_gain_se"] == approx(expected["high"] - expected["mean"], rel=1e-3)


def test_the_daily_score_ends_on_the_final_score_where_no_lesson_is_inferred(office):
    ends = rows(
        office,
        "SELECT d.score, t.score AS final FROM daily_scores d JOIN trials t USING (trial_id) WHERE day = 3",
    )
    assert len(ends) == 2
    assert [row["score"] for row in ends] == approx([row["final"] for row in ends])


def test_the_learning_curve_counts_as_the_check_does(fleet):
    business, total = catalog.business("fleet"), Curves()
    for seed in range(8):
        world = business(seed, business.configure({"days": 14}))
        list(wakes(world, scripted.apprentice))
        for name, counts in vars(curves_of(world)).items():
            getattr(total, name).update(counts)
    (last,) = rows(
        fleet,
        """SELECT sum(chances) AS chances, sum(share * chances) AS taken, sum(at_stake) * 100 AS possible,
            sum(value_share * at_stake) * 100 AS gained, sum(reversed_chances + false_chances) AS apart
        FROM learning_curve WHERE arm = 'fleet/forgetter/none' AND day > 9""",
    )
    assert last.pop("apart") > 0
    assert {name: float(each) for name, each in last.items()} == approx(
        {name: getattr(total, name)[LAST] for name in last}
    )


def test_causes_are_found_and_let_go_when_the_report_says(fleet):
    names = ["trial_id", "lesson", "found_day", "days_to_find", "days_to_let_go"]
    expected = cause_traces(reports.load(fleet)).select(names).sort(names[:2]).to_dicts()
    assert rows(fleet, f"SELECT {', '.join(names)} FROM cause_results ORDER BY ALL") == expected
    assert any(row["days_to_let_go"] for row in expected)


def test_profit_and_loss_sums_to_the_outcome_of_a_business_that_is_judged_on_profit(office):
    query = (
        "SELECT sum(amount) AS profit, outcome FROM profit_and_loss JOIN trials USING (trial_id) GROUP BY ALL"
    )
    sums = rows(office, query)
    assert len(sums) == 2
    assert all(row["profit"] == row["outcome"] != 0 for row in sums)


def test_costs_add_up_and_an_unknown_price_is_never_zero(office, altered):
    (cost,) = rows(office, "FROM costs")
    assert cost["cost_usd"] == value(office, "SELECT sum(cost_usd) FROM trials") > 0
    unpriced = altered(office, "UPDATE model_calls SET cost_usd = NULL WHERE turn = 1")
    assert value(unpriced, "SELECT cost_usd FROM costs") is None


def test_human_time_agrees_with_the_report_and_is_empty_where_it_is_not_measured(office, fleet):
    expected = {
        row["arm"]: row["saved_minutes"]["mean"]
        for row in reports.human_time(reports.load(office)).to_dicts()
    }
    assert len(expected) == 2
    assert {row["arm"]: row["saved_minutes"] for row in rows(office, "FROM human_time")} == approx(expected)
    assert rows(fleet, "FROM human_time") == []


def test_lessons_and_tool_errors_count_the_rows_beneath_them(fleet):
    own = "JOIN trials USING (trial_id) WHERE parent_trial_id IS NULL"
    missed = value(fleet, f"SELECT count(*) FROM lessons {own} AND step = 'missed'")
    assert value(fleet, "SELECT sum(missed) FROM lesson_results") == missed > 0
    refused = value(fleet, f"SELECT count(*) FROM actions {own} AND NOT ok")
    assert value(fleet, "SELECT sum(refused) FROM tool_errors") == refused > 0
    assert {(row["kind"], row["parent_trial_id"]) for row in rows(fleet, "FROM branches")} == {
        ("fork", FORKED),
        ("probe", FORKED),
    }
