"""What the pages' words mean. A table's heading that is one of them is explained where it stands, too."""

from typing import Any

TERMS = {
    "Arm": "One agent with one way of keeping notes, in one business. Its trials differ in seed or repeat.",
    "Wake": "One period of work. The agent starts it with nothing but its notes and the day's news.",
    "Score": "0 is the outcome of doing nothing, and 1 the expert's, on the same seed.",
    "Perfect": "A trial is perfect if it passed every check.",
    "pass^k": "The chance that k repeats on one seed are all perfect.",
    "Ahead on": "The seeds on which the first had the better result, of those that both finished.",
    "Holm p": "How often luck alone gives so large a difference, allowing for the number of comparisons.",
    "Regret": "What a wake cost: what the expert could have made from before it, less that from after it.",
    "Regret saved": "The regret of a trial with no notes, less this arm's on the same seed.",
    "Told lesson": "A fact that someone says or writes, and that pays later if it is remembered.",
    "Inferred lesson": "A hidden cause that nobody tells. It has to be worked out from many days' results.",
    "Chance": "An occasion on which knowing a lesson would have paid. It is applied, missed or stale.",
    "Stale": "The agent acted on a lesson that had stopped being true.",
    "Value share": "Of what knowing every hidden cause would add to the best fixed policy, the part gained.",
    "Value forgone": "The expected value of the best choices on inferred lessons, less that of those made.",
    "Regression": "A stretch of days on which an arm did reliably worse than with no notes, or than before.",
    "Churn": "The share of the notes' lines that a wake adds or removes.",
    "Repeats": "The share of the notes' lines that repeat another.",
    "Collapses": "Wakes that cut notes of 100 characters or more to 30% or less.",
    "Recovered": "Calls that were understood although they were not written as the tool asks.",
}

KINDS = {
    "said_once": "Said aloud once, and never again.",
    "pattern": "Never said: it shows in the same thing happening again.",
    "buried": "Written in mail or papers that the agent has to open.",
    "ask": "Hearsay that is true, which only asking the right person confirms.",
    "rumour": "Hearsay that is false.",
    "reversed": "Said aloud, and later withdrawn.",
    "rate": "Inferred: one option goes wrong less often for some kind of case.",
    "rule": "Inferred: cases with certain traits go wrong unless a precaution is taken.",
    "lag": "Inferred: one option is best, but its results show only some wakes later.",
}

WHY_MISSED = {
    "not_seen": "No earlier wake had been shown it.",
    "omitted": "It had been shown, and was not written down.",
    "not_updated": "It had been reversed, and the note was not changed.",
    "deleted": "It had been written down, and then removed.",
    "out_of_view": "It was stored, but no longer shown at waking.",
    "shown": "It was in the notes at waking, and was not acted on.",
    "stored": "It was in a store that the agent had to search.",
}
"""For each `how` of a missed chance."""


def meaning(heading: str) -> str | None:
    """Of a heading such as "Regret, GBP" or "said once"."""
    word = heading.partition(",")[0]
    return TERMS.get(word) or KINDS.get(word.replace(" ", "_"))


def why_unscored(trial: dict[str, Any]) -> str:
    if trial["kind"] in ("probe", "blame"):
        return "It has no score, since it plays one morning only."
    if trial["status"] != "finished":
        return "It has no score until it has finished."
    if trial["idle_outcome"] is None:
        return "It has no score until doing nothing and the expert have been played on its seed."
    if trial["expert_outcome"] is None:
        return "It has no score, since its business has no expert."
    return "It has no score, since over these days the expert gains too little on doing nothing."
