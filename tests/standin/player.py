"""Plays any world from the request alone, so that the same request always gets the same reply."""

import json
import random

from tests.standin.talk import Say
from trials.play.guess import Guesser


def play(ask, turns):
    """Guessed calls for `turns` replies, the last with `end_wake`, then notes in the closing turn.

    The notes depend on the whole wake and the next wake on the notes, so any lost or doubled step shows.
    """
    if not ask.tools:
        return _remember(ask)
    rng, names = random.Random(ask.key), list(ask.tools)
    guesser = Guesser(rng, ask.prompts[0].partition("# Today")[2])
    business, notes = names[: names.index("end_wake")], names[names.index("end_wake") + 1 :]
    if ask.closing:
        if "rewrite_notes" in notes:
            return Say([("rewrite_notes", {"text": f"The last wake came to {ask.key}."})])
        return Say([(name, guesser.value(ask.tools[name])) for name in notes[:1]])
    calls = [(name, guesser.value(ask.tools[name])) for name in rng.choices(business, k=rng.randint(1, 2))]
    if ask.turn >= turns:
        calls.append(("end_wake", {}))
    return Say(calls, text=f"Step {ask.turn}.")


def _remember(ask):
    """The answer to a strategy's question, which mem0 wants as JSON."""
    fact = f"The day's profit came to {ask.key}."
    return Say(text=json.dumps({"memory": [{"text": fact}]}) if "JSON" in ask.brief else f"- {fact}")
