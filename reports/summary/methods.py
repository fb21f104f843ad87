"""The paragraph that says how a report's answer was reached."""

from reports.measures.comparisons import Comparison
from reports.measures.factors import Factor
from reports.measures.statistics import ALPHA, LEARNER_ALPHA, REGRESSION_ALPHA
from reports.measures.stretches import LEAST_DROP, LEAST_SEEDS
from reports.reading.study import Study
from reports.summary.wording import counted, listed

MEASURES = {
    "score": "score, on which 0 is doing nothing and 1 is the scripted expert on the same seed",
    "outcome": "the business's outcome",
    "perfect": "the share of trials that passed every check",
    "learning": "the share of chances taken to use a told lesson",
    "value_share": "the share gained of the expected value of knowing the hidden causes",
}


def methods(study: Study, comparisons: list[Comparison], factors: list[Factor]) -> str:
    """A paragraph for a write-up."""
    trials, analysis = study.trials, study.analysis
    if trials.is_empty():
        return "The study has no trials."

    def each(column: str) -> str:
        return listed(trials[column].unique().sort(), most=20)

    worlds = (
        trials["business", "business_version", "days"].unique().sort("business", "business_version", "days")
    )
    places = listed(
        (f"{name} (version {version}, {counted(n, 'day')})" for name, version, n in worlds.rows()), 20
    )
    repeats = max(trials["repeat"])
    parts = [
        f"We used Daybook {each('daybook_version')} to simulate {places}. Agents: {each('agent')}. "
        f"Note-taking strategies: {each('memory')}. "
        f"{len(study.finished):,} of {counted(len(trials), 'trial')} finished, on "
        f"{counted(study.finished['seed'].n_unique(), 'seed')}, and only those were scored."
    ]
    if study.left_out:
        parts.append(f"Another {counted(study.left_out, 'trial')}, of other seeds or arms, went unreported.")
    if outside := trials.filter(agent_kind="outside")["agent"].unique().sort().to_list():
        parts.append(
            f"Trials labelled {listed(outside, 20)} were played from outside Daybook, which cannot tell who "
            "played or whether they remembered more than their notes."
        )
    if (trials["agent_kind"] != "outside").any():
        parts.append(f"Each {'other ' * bool(outside)}wake began in a fresh context.")
    if commands := study.unconfined["agent"].unique().sort().to_list():
        parts.append(f"{listed(commands, 20)} ran unconfined, with access to the machine's files.")
    if scripted := trials.filter(agent_kind="scripted")["agent"].unique().sort().to_list():
        parts.append(f"Scripted programs, not models, played as {listed(scripted, 20)}.")
    if served := study.calls.filter(spender="agent")["served_model"].drop_nulls().unique().sort().to_list():
        parts.append(f"The servers reported {listed(served, 20)}.")
    if helped := study.calls.filter(spender="memory")["served_model"].drop_nulls().unique().sort().to_list():
        parts.append(f"Strategies called {listed(helped, 20)}, and costs include those calls.")
    averaged = f", with up to {repeats} repeats averaged within it" if repeats > 1 else ""
    parts.append(f"The seed is the unit of analysis{averaged}.")
    if comparisons:
        lack = (
            "there were no inferred lessons"
            if analysis.primary == "learning"
            else "too few seeds had a score"
        )
        measures = f" or, where {lack}, ".join(
            MEASURES[measure] for measure in sorted({c.measure for c in comparisons}, reverse=True)
        )
        parts.append(
            f"The primary measure{', named in the study file,' if analysis.primary else ''} was {measures}."
        )
    if tests := sum(c.p_holm is not None for c in comparisons):
        padded = " (with Bonett and Price's adjustment)" if analysis.primary == "perfect" else ""
        corrected = f" and Holm's correction over {tests:,} comparisons" * (tests > 1)
        parts.append(
            f"Arms were paired by seed and compared by t-test{padded} at {ALPHA:.0%}, "
            f"with 95% intervals{corrected}."
        )
        if analysis.margin:
            parts.append(f"Equivalence within {analysis.margin:g} was judged by two one-sided tests.")
    if factors:
        parts.append(
            "A main effect is a level's lead over its baseline, averaged within each seed over the other "
            "factors. Main effects were tested in the same way, and so were interactions, each as a family "
            "with a correction of its own."
        )
    kinds = {"value_share": study.choices, "learning": study.chances}
    learning = " and ".join(MEASURES[measure] for measure, rows in kinds.items() if not rows.is_empty())
    if learning:
        controlled = study.arms["control"].is_not_null().any()
        against = (
            f"against no notes on the same seed (one-sided, Holm, {LEARNER_ALPHA:.1%})"
            if controlled
            else "with no control"
        )
        parts.append(f"Learning is {learning}, {against}.")
    if learning and len(study.seeds) >= LEAST_SEEDS:
        in_value = f"{100 * LEAST_DROP['value']:.0f} in value, and " * (not study.choices.is_empty())
        parts.append(
            "A regression is a fall in it of at least "
            f"{100 * LEAST_DROP['all']:.0f} points ({in_value}{100 * LEAST_DROP['reversed']:.0f} among "
            "reversed or false lessons, which are counted apart), found by one max-statistic test over all "
            "stretches of days and all arms, by a wild "
            f"bootstrap of seeds, at {REGRESSION_ALPHA:.1%}."
        )
    if study.seeds_added:
        parts.append("Seeds were added after some results were known, and the tests do not allow for that.")
    return " ".join(parts)
