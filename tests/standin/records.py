"""What two runs must agree on, and what a resumed run must never do."""

import re

from ledger.reading import read

_TIMELESS = {
    "trials": "SELECT trial_id, status, days_done, outcome, score, perfect, cost_usd FROM trials",
    "wakes": "SELECT * EXCLUDE (closed_at) FROM wakes",
    "replies": """SELECT trial_id, wake, turn, prompt, text, input_tokens, output_tokens, cost_usd
                  FROM model_calls WHERE reply IS NOT NULL""",
    **{
        table: f"FROM {table}"
        for table in ("actions", "notes", "postings", "events", "metrics", "checks", "lessons", "regret")
    },
}


def record(folder):
    """The whole ledger, but for timings and failed attempts."""
    with read(folder) as reader:
        assert not reader.warnings
        ask = reader.connection.execute
        return {name: ask(f"FROM ({query}) ORDER BY ALL").fetchall() for name, query in _TIMELESS.items()}


def asked_again(folder, requests):
    """The requests for a reply that is in the ledger from before, or that had already been acted on."""
    with read(folder) as reader:
        replies = reader.connection.execute(
            "SELECT reply FROM model_calls WHERE reply IS NOT NULL"
        ).fetchall()
    committed = {int(re.search(r'"reply-(\d+)"', reply)[1]) for (reply,) in replies}
    settled, reached, again = set(), {}, []
    for request in requests:
        ask = request.ask
        wake = (ask.model, ask.prompts[0])
        if (ask.model, ask.key) in settled or ask.turn < reached.get(wake, 0):
            again.append(request.number)
        reached[wake] = ask.turn
        if request.number in committed:
            settled.add((ask.model, ask.key))
    return again
