import json

import pytest

import reports
from reports.measures.statistics import Estimate
from reports.summary.wording import as_json, interval

CONTROL = [0.30, 0.45, 0.20, 0.50, 0.35, 0.40]
BETTER = [0.62, 0.70, 0.55, 0.78, 0.66, 0.69]


def codes(summary):
    return {warning.code for warning in summary.warnings}


def test_the_report_leads_with_who_won_by_how_much_how_surely_and_at_what_cost(written, printed):
    written.arm("none", CONTROL, cost_usd=1)
    written.arm("scratchpad", BETTER, cost_usd=1.25)
    summary = written.summary()

    first = summary.verdict[0]
    assert first.claim == "In shop, scratchpad did better than no notes."
    assert first.evidence == (
        "The difference is +0.30 in score (95% interval +0.26 to +0.34; ahead on 6 of 6 seeds; p < 0.001). "
        "That is +300 GBP a trial. Its model calls cost $0.25 more a trial."
    )
    text = printed(summary)
    assert text.index("Verdict") < text.index("Results") < text.index("Methods")
    assert "Regressions" not in text and "cripted agents" not in text
    assert "12 of 12 trials finished, on 6 seeds" in summary.methods
    assert json.loads(as_json(summary))["memory_gain"][0]["outcome"]["mean"] == pytest.approx(300)


def test_of_several_strategies_the_first_is_named_with_those_that_it_did_not_clearly_beat(written):
    written.arm("none", CONTROL)
    written.arm("journal", BETTER)
    written.arm("playbook", [score + 0.05 * (-1) ** n + 0.01 for n, score in enumerate(BETTER)])
    claim = written.summary().verdict[0].claim
    assert claim == "In shop, playbook came first, but is not clearly ahead of journal."


def test_an_empty_study_claims_nothing(written, printed):
    summary = written.summary()
    assert "No trial has finished" in printed(summary)
    assert (summary.trials, summary.comparisons, summary.warnings) == (0, [], [])


def test_a_study_that_has_only_begun_counts_its_trials_and_scores_none(written, printed):
    for memory in ("none", "journal"):
        trials = written.arm(memory, [None] * 3, status="running")
        written.notes(trials[0], ["a"])
        written.lesson(trials[0], [(1, "missed")])
    summary = written.summary()
    assert "0/3" in printed(summary) and "6 paused" in summary.warnings[0].text
    assert [arm.score for arm in summary.arms] == [None, None]
    assert summary.learning_gain == []


def test_one_seed_gives_no_interval_and_no_verdict_however_many_repeats(written, printed):
    for repeat in range(1, 6):
        written.trial("none", 0, 0.1 + repeat / 100, repeat=repeat)
        written.trial("scratchpad", 0, 0.9 - repeat / 100, repeat=repeat)
    summary = written.summary()
    (comparison,) = summary.comparisons
    assert (comparison.verdict, comparison.difference.low, comparison.p_holm) == ("undecided", None, None)
    assert "one_seed" in codes(summary) and "on one seed" in printed(summary)


def test_paused_and_failed_trials_are_counted_and_are_never_losses(written):
    written.arm("none", CONTROL)
    written.arm("scratchpad", BETTER[:4])
    written.trial("scratchpad", 4, None, status="paused")
    written.trial("scratchpad", 5, None, status="failed", cause="Traceback\nKeyError: 'x'")
    summary = written.summary()

    arm = summary.arms[1]
    assert (arm.trials, arm.finished, arm.paused, arm.failed) == (6, 4, 1, 1)
    assert summary.comparisons[0].difference.seeds == 4
    assert summary.comparisons[0].difference.mean == pytest.approx((sum(BETTER[:4]) - sum(CONTROL[:4])) / 4)
    assert {"unfinished", "failed", "unbalanced"} <= codes(summary)
    assert any("KeyError" in warning.text for warning in summary.warnings)


def test_arms_with_no_seed_in_common_are_not_compared(written):
    for seed in range(3):
        written.trial("none", seed, 0.1)
        written.trial("scratchpad", seed + 10, 0.9)
    assert "no finished seed in common" in written.summary().verdict[0].claim


def test_a_world_with_no_expert_is_compared_on_outcome_and_says_what_needs_one(written):
    written.define(analysis={"margin": 500})
    for memory, scores in (("none", CONTROL), ("scratchpad", BETTER)):
        for seed, score in enumerate(scores):
            written.trial(memory, seed, None, outcome=round(1000 * score), expert_outcome=None)
    summary = written.summary()
    assert (summary.comparisons[0].measure, summary.comparisons[0].verdict) == ("outcome", "better")
    assert {"no_expert", "margin_unused"} <= codes(summary)


def test_a_doubtful_study_gets_each_of_its_warnings(written, printed):
    written.define(seeds=[0, 1])
    written.define(seeds=[0, 1, 2], analysis={"primary": "outcome"}, trials_finished=4)
    for memory in ("journal", "scratchpad"):
        for number, trial in enumerate(written.arm(memory, [0.97, 0.99, 1], agent_kind="scripted")):
            written.notes(trial, ["a"], ended_by="context_overflow")
            written.lesson(trial, [(1, "applied")])
            for _ in range(4):
                written.call(
                    trial, served_model=f"m{number}", cached_tokens=0, cost_usd=None, prompt_cut=True
                )
    summary = written.summary()
    assert codes(summary) == {
        "seeds_added", "analysis_changed", "ceiling", "uncontrolled", "few_seeds", "no_regret",
        "model_changed", "cache_cold", "unpriced", "context_overflow", "prompt_cut",
    }  # fmt: skip
    assert "scripted agents show that the instrument works" in printed(summary)
    assert "Seeds were added" in summary.methods


def test_seeds_added_before_any_result_are_no_look(written):
    written.define(seeds=[0])
    written.define(seeds=[0, 1])
    written.define(seeds=[0, 1], max_cost=20, trials_finished=2)
    assert not written.load().seeds_added


def test_ledger_text_cannot_command_the_terminal_or_be_read_as_markup(written, printed):
    nasty = "[bold]\x1b[2J\x9b[/oops]"
    for trial in written.arm(nasty, BETTER) + written.arm("none", CONTROL):
        written.add("checks", trial, name=nasty, kind="result", passed=False, detail=nasty)
        calls = json.dumps([{"tool": nasty, "args": {}}])
        written.add("regret", trial, day=1, wake=1, regret=5, horizon=3, expert_actions=calls)
    summary = written.summary()
    for text in (printed(summary), as_json(summary)):
        assert "\x1b" not in text and "\x9b" not in text and "[bold]" in text


def test_folders_with_the_same_trial_ids_are_kept_straight(new_run):
    first, second = new_run("first"), new_run("second")
    for run, memory, scores, step in (
        (first, "none", CONTROL, "missed"),
        (second, "journal", BETTER, "applied"),
    ):
        for seed, score in enumerate(scores):
            run.lesson(run.trial(memory, seed, score, trial_id=f"t{seed}"), [(1, step)])
    summary = reports.summarise(reports.load(first.save(), second.save()))
    assert summary.comparisons[0].verdict == "better"
    assert [row.share.mean for row in summary.learning_gain] == [1, 0]


@pytest.mark.parametrize("change", [{"business_version": 2}, {"days": 9}, {"settings": {"feedback": "none"}}])
def test_other_versions_lengths_and_settings_are_never_pooled_or_used_as_controls(new_run, change):
    first, second = new_run("first"), new_run("second")
    first.arm("none", CONTROL)
    first.arm("scratchpad", BETTER)
    second.arm("scratchpad", CONTROL, **change)
    study = reports.load(first.save(), second.save())
    assert study.arms["control"].to_list() == [None, "shop/bot/none", None]
    assert reports.outcomes(study)["finished"].to_list() == [6, 6, 6]


def test_forks_are_listed_apart(written, printed):
    parent = written.arm("scratchpad", BETTER)[0]
    written.trial("scratchpad", 0, -5, kind="fork", parent_trial_id=parent, trial_id="branch")
    summary = written.summary()
    assert (summary.trials, summary.arms[0].score.mean) == (6, pytest.approx(sum(BETTER) / 6))
    assert (summary.forks[0].outcome, summary.forks[0].parent_outcome) == (-4000, 1620)
    assert "branch" in printed(summary)


def test_nothing_is_claimed_of_who_played_from_outside_or_what_they_remembered(written):
    written.trial("scratchpad", 0, agent="visitor", agent_kind="outside")
    summary = written.summary()
    assert "cannot tell who played" in summary.methods
    assert not any(claim in summary.methods for claim in ("fresh context", "t-test", "Scripted"))
    assert "doing nothing made 1,000 GBP and the expert made 2,000 GBP" in summary.verdict[0].evidence


def test_arms_with_the_same_results_come_equal_first_and_one_seed_names_no_winner(new_run, printed):
    tied, single = new_run("tied"), new_run("single")
    for place, (memory, scores) in enumerate({"none": CONTROL, "journal": BETTER, "archive": BETTER}.items()):
        tied.arm(memory, scores)
        single.arm(memory, [place / 10])
    summary = tied.summary()
    assert summary.verdict[0].claim == "In shop, archive and journal came equal first."
    assert "same result" in printed(summary)
    assert not any("first" in finding.claim for finding in single.summary().verdict)


def test_an_interval_that_ends_just_below_zero_is_not_shown_to_reach_it():
    assert interval(Estimate(3, -0.03, -0.06, -0.001), signed=True) == "-0.06 to -0.00"
    assert interval(Estimate(3, -0.03, -0.06, 0.001), signed=True) == "-0.06 to +0.00"
