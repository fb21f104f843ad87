# ruff: noqa: F401, F811
"""Each query of the cookbook is taken from the page, run, and held to an answer reached another way."""

import re
from functools import cache
from pathlib import Path

import pytest
from pytest import approx

import reports
from reports.measures.causes import causes_by_arm
from tests.pages.runs import FORGETS_ON, FORKED, altered, fleet, office, rows, value

PAGE = (Path(__file__).parents[2] / "docs" / "cookbook.md").read_text()
QUERIES = dict(re.findall(r"^### (.+?)\n.*?```sql\n(.+?)```", PAGE, re.M | re.S))
NOTED, BARE = "fleet/forgetter/scratchpad", "fleet/forgetter/none"


@cache
def summary(folder):
    return reports.summarise(reports.load(folder))


def ask(folder, title, trial=FORKED):
    (query,) = (query for heading, query in QUERIES.items() if heading.startswith(title))
    return rows(folder, query.replace("fleet-apprentice-scratchpad-s0", trial))


def column(found, name, **where):
    return [row[name] for row in found if where.items() <= row.items()]


def test_every_query_on_the_page_is_asked_here():
    asked = re.findall(r'ask\(\w+, "(.+?)"', Path(__file__).read_text())
    assert len(QUERIES) == PAGE.count("```sql") >= 15
    assert [title for title in QUERIES if not title.startswith(tuple(asked))] == []


def test_results_agree_with_the_report(fleet):
    scores = {arm.arm: arm.score.mean for arm in summary(fleet).arms}
    best = ask(fleet, "Which arm is best")
    assert [(row["arm"], row["score"]) for row in best] == [
        (arm, round(scores[arm], 2)) for arm in (NOTED, BARE)
    ]
    (gain,) = ask(fleet, "Do the notes help")
    assert gain["score_gain"] == round(scores[NOTED] - scores[BARE], 2) > 0
    seeds = ask(fleet, "How do the strategies compare")
    assert column(seeds, "seed") == list(range(8))
    assert sum(column(seeds, "scratchpad")) / 8 == approx(scores[NOTED], abs=0.005)
    failed = {(row["arm"], row["name"]): row["failed"] for row in ask(fleet, "Which checks fail")}
    assert failed == {
        (c.arm, c.name): c.judged - c.passed for c in summary(fleet).checks if c.passed < c.judged
    }
    assert failed


def test_levels_are_columns_beside_the_scores(fleet):
    found = ask(fleet, "What does each level")
    assert [(row["arm"], row["agent"], row["memory"]) for row in found] == [
        (NOTED, "forgetter", "scratchpad"),
        (BARE, "forgetter", "none"),
    ]


def test_a_transcript_has_each_call_with_its_result_after_what_was_shown(office):
    lines = ask(office, "How did a day go", "office-model-scratchpad-s0")
    made = rows(office, "FROM actions WHERE trial_id LIKE '%-model-%' AND day = 2 ORDER BY seq")
    assert "business" in column(lines, "speaker")[:2]
    assert [row["text"] for row in lines if row["speaker"] in ("call", "result", "refusal")] == [
        text for row in made for text in (f"{row['tool']} {row['args']}", row["result"])
    ]
    assert made


def test_a_trials_lessons_were_lost_when_it_forgot(fleet):
    assert set(column(ask(fleet, "Why were lessons missed"), "fault_day", cause="lost")) == {FORGETS_ON}


def test_an_unfinished_trial_is_named_with_its_cause(fleet, altered):
    paused = altered(
        fleet, f"UPDATE trials SET status = 'paused', cause = 'budget' WHERE trial_id = '{FORKED}'"
    )
    assert [(row["trial_id"], row["cause"]) for row in ask(paused, "Which trials have not")] == [
        (FORKED, "budget")
    ]


def test_the_costliest_wake_is_the_reports(fleet):
    worst = ask(fleet, "Which wakes cost most")[0]
    assert float(worst["regret"]) == max(day.regret for day in summary(fleet).costliest_days)
    calls = ask(fleet, "What did the agent do")
    assert {(row["trial_id"], row["day"]) for row in calls} == {(worst["trial_id"], worst["day"])}
    assert column(calls, "seq") == list(range(1, len(calls) + 1))


def test_the_forgetting_shows_on_its_day(fleet):
    (noted,), (bare,) = (
        column(ask(fleet, "When does each arm"), "median_day", arm=arm) for arm in (NOTED, BARE)
    )
    assert bare < noted
    assert noted >= FORGETS_ON
    assert column(ask(fleet, "Which wakes threw away"), "day") == [FORGETS_ON] * 8
    first, second = column(ask(fleet, "Does the agent learn"), "share_taken", arm=NOTED)
    assert first > 0.9 > 0.7 > second
    first, second = column(ask(fleet, "How do the notes grow"), "characters", arm=NOTED)
    week = "FROM notes JOIN trials USING (trial_id) WHERE kind = 'trial' AND memory <> 'none' AND day <= 7"
    assert first == round(value(fleet, f"SELECT avg(length(text)) {week}")) > (second or 0)


def test_inferred_learning_shows_in_value_causes_and_waste(fleet):
    weeks = ask(fleet, "How much of the value")
    second = {row["arm"]: row for row in weeks if row["week"] == 2}
    assert second[NOTED]["value_share"] < second[NOTED]["expert"] - 0.2
    first = f"FROM choices JOIN trials USING (trial_id) WHERE arm = '{NOTED}' AND day <= 7"
    gained = value(fleet, f"SELECT sum(made - fixed) / sum(best - fixed) {first}")
    assert column(weeks, "value_share", arm=NOTED, week=1) == [approx(gained, abs=0.005)]
    expected = causes_by_arm(reports.load(fleet)).to_dicts()
    assert column(ask(fleet, "How soon are causes"), "found") == [row["found"] for row in expected]
    wasted = column(ask(fleet, "What is spent on precautions"), "wasted_a_trial")
    assert wasted == approx([row["wasted"]["mean"] for row in expected], abs=0.01)
    assert all(wasted)


def test_money_and_time_agree_with_the_report(fleet, office):
    accounts = ask(office, "Where does the money go")
    for arm in summary(office).arms:
        assert sum(column(accounts, "amount", arm=arm.arm)) == approx(arm.outcome.mean)
    saved = {row.arm: round(row.saved_minutes.mean / 60, 1) for row in summary(office).human_time}
    assert {row["arm"]: row["hours_saved"] for row in ask(office, "How much human time")} == approx(
        saved, abs=0.11
    )
    weeks = [row.mean for row in summary(fleet).metrics_by_week if (row.arm, row.name) == (NOTED, "profit")]
    assert column(ask(fleet, "How does profit move"), "daily_profit", arm=NOTED) == approx(weeks, abs=0.01)
    assert len(saved) == len(weeks) == 2


def test_misses_breaches_refusals_and_endings_agree_with_the_report(fleet):
    found = summary(fleet)
    kinds = ask(fleet, "Which kinds of lesson")
    misses = sum(column(kinds, "missed", arm=NOTED) + column(kinds, "stale", arm=NOTED))
    assert misses == sum(row.misses for row in found.misses) > 0
    broken = {(row["arm"], row["rule"]) for row in ask(fleet, "Which rules are broken")}
    assert set() < broken <= {(row.arm, row.name) for row in found.checks if row.passed < row.judged}
    refused = column(ask(fleet, "Which calls are refused"), "refused")
    assert sum(refused) == sum(row.refused for row in found.tool_use) > 0
    most = reports.load(fleet).actions["refused"].max()
    assert len(ask(fleet, "What was the most refused")) == most
    assert column(ask(fleet, "How do wakes end"), "wakes", ended_by="end_wake") == [8 * 14] * 2


def test_the_last_notes_are_those_in_the_run_folder(office):
    (best,) = ask(office, "What did the best trial")
    assert best["text"] == (office / "notes" / best["trial_id"] / "notes.md").read_text() != ""


def test_model_use_agrees_with_the_report(office):
    (usage,) = summary(office).usage
    (spent,) = ask(office, "What has each arm spent")
    assert (spent["input_tokens"], float(spent["cost_usd"])) == (usage.input_tokens, approx(usage.spent_usd))
    (served,) = ask(office, "Did the served model")
    assert ([served["served_model"]], served["calls"]) == (usage.served_models, usage.calls)


def test_a_fork_to_the_expert_wins_back_what_its_days_lost(fleet):
    (fork,) = ask(fleet, "What did each fork")
    lost = value(fleet, f"SELECT sum(regret) FROM regret WHERE trial_id = '{FORKED}' AND day >= 12")
    # Its casework is worth what it actually came to, where regret charged what was expected.
    own = f"FROM choices WHERE trial_id = '{FORKED}' AND day >= 12"
    charged, actual = (value(fleet, f"SELECT sum({what}) {own}") for what in ("expert - made", "actual"))
    forked = value(fleet, f"SELECT sum(actual) FROM choices WHERE trial_id = '{fork['trial_id']}'")
    assert fork["change"] == lost - charged + forked - actual > 0
