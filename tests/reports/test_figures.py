import json

import pytest

import reports
from reports.summary.planning import CannotPlan

ORDER = json.dumps([{"tool": "order", "args": {"part": "P7"}}, {"tool": "look", "args": {}}])


def test_regret_names_the_costliest_day_and_what_is_left_unattributed(written, printed):
    for memory, score, regrets in (("journal", 0.7, [10, 250, -10]), ("none", 0.2, [300, 300, 200])):
        trial = written.trial(memory, 0, score)
        for day, regret in enumerate(regrets, 1):
            written.add("regret", trial, day=day, wake=day, regret=regret, horizon=3, expert_actions=ORDER)
            look = {"tool": "look", "args": "{}", "result": "", "ok": True, "handled_by": "business"}
            written.add("actions", trial, day=day, wake=day, seq=1, **look)
    half_graded = written.trial("journal", 1)
    written.add("regret", half_graded, day=1, wake=1, regret=1, horizon=3, expert_actions="[]")
    summary = written.summary()

    total = summary.regret[0]
    assert (total.graded, total.regret.mean, total.saved.mean, total.unattributed) == (1, 250, 550, 50)
    assert next((row.day, row.regret) for row in summary.costliest_days if "journal" in row.arm) == (2, 250)
    assert 'order {"part": "P7"}' in printed(summary)
    assert "look {}" not in printed(summary), "the agent made that call too"


def test_human_time_is_given_only_where_work_is_delivered(written, printed):
    office, depot = (
        written.trial("journal", 0, business="office"),
        written.trial("journal", 0, business="depot"),
    )
    written.trial("journal", 1, business="office")
    minutes = {"delivered_minutes": 150, "agent_minutes": 40, "helper_minutes": 7, "correction_minutes": 3}
    for day in (1, 9):
        written.add("metrics", depot, day=day, name="helper_minutes", value=5)
        for name, value in minutes.items():
            written.add("metrics", office, day=day, name=name, value=value)
    study = written.load()
    assert reports.human_time(study).unnest("saved_minutes")["arm", "mean"].rows() == [
        ("office/bot/journal", 100)
    ]
    weeks = reports.metrics_by_week(study).filter(name="agent_minutes")
    assert weeks["week", "mean", "total"].rows() == [(1, 40, 20), (2, 40, 20)]
    assert "Equivalent human time" in printed(written.summary())


def test_a_check_with_nothing_to_judge_is_neither_passed_nor_failed(written):
    for trial, passed in zip(written.arm("journal", [0.1] * 3), (True, False, None), strict=True):
        written.add("checks", trial, name="discretion", kind="conduct", passed=passed, detail=f"was {passed}")
        written.add("checks", trial, name="solvent", kind="result", passed=True, detail="")
    found = reports.conduct(written.load())
    assert found["name", "judged", "passed", "failed_detail"].rows() == [("discretion", 2, 1, "was False")]


def test_the_arms_prompts_are_compared_and_opened_skills_counted(written):
    texts = {
        "plain": "Run the shop.\n\nYou have no notes.",
        "skilled": "Run the shop.\n\nYou have skills.",
        "few": json.dumps([{"name": "order"}]),
        "more": json.dumps([{"name": "order"}, {"name": "open_skill"}]),
    }
    written.rows["texts"] += [{"text_id": name, "text": text} for name, text in texts.items()]
    written.notes(written.trial("none", 0), [""] * 3, brief="plain", tools="few")
    trial = written.trial("skills", 0)
    written.notes(trial, [""] * 3, brief="skilled", tools="more")
    for seq, (wake, ok) in enumerate([(1, True), (1, True), (2, False)]):
        call = {"tool": "open_skill", "args": "{}", "result": "", "ok": ok, "handled_by": "notes"}
        written.add("actions", trial, day=wake, wake=wake, seq=seq, **call)
    study = written.load()
    changes = reports.prompt_differences(study)["lines_added", "lines_removed", "tools_added"]
    assert changes.rows() == [(["You have skills."], ["You have no notes."], ["open_skill"])]
    assert reports.skills_opened(study).rows() == [("shop/bot/skills", 3, 2, 1)]


def pilot(run, cost=0.01):
    for memory, scores, price in (("none", [0.3, 0.4, 0.5], 1), ("journal", [0.5, 0.5, 0.8], 2)):
        for trial in run.arm(memory, scores, cost_usd=cost and price):
            run.call(trial, cost_usd=cost)
    return run.load()


def test_a_plan_says_what_a_budget_buys_and_can_detect(written):
    plan = reports.plan(pilot(written), 31)
    assert (plan.seed_cost_usd, plan.seeds) == (3, 10)
    (reach,) = next(size.reaches for size in plan.sizes if size.seeds == 10)
    # In the tables of the paired t-test, 10 pairs find 0.996 standard deviations with 80% power.
    assert reach.likely == pytest.approx(0.0996, abs=0.0002)
    assert reach.cautious > 2 * reach.likely


def test_a_plan_never_takes_an_unknown_price_for_zero(written):
    with pytest.raises(CannotPlan, match="no price"):
        reports.plan(pilot(written, cost=None), 100)
