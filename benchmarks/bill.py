"""What one 28-day trial of fleet costs, from the stand-in's token counts and list prices.

python -m benchmarks.bill [DAYBOOK], where DAYBOOK is another command to measure in place of this one.

The stand-in makes the apprentice's calls, one to a turn, and rewrites its notes before it ends each wake. It
keeps a cache as the providers do: the brief and the tools for as long as is asked, and a wake's turns.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w

from benchmarks.measure import DAYBOOK
from tests.standin.server import StandIn
from tests.standin.talk import Say, Usage

OUTPUT_A_TURN = 250
MINUTES = {"5m": 5, "30m": 30, "1h": 60}
CLAUDE = {"form": "anthropic", "name": "anthropic:claude-sonnet-5-5"}
GPT = {"form": "responses", "name": "openai:gpt-5.6"}
FLEX = {**GPT, "sampling": {"service_tier": "flex"}}
CASES = [
    ("Claude", CLAUDE, 0),
    ("Claude, a wake every 30m", CLAUDE, 30),
    ("GPT", GPT, 0),
    ("GPT, flex", FLEX, 0),
]


def run(program, folder, agent):
    Path(folder, "study.toml").write_text(tomli_w.dumps({"agents": [agent], "max_cost": 100, "workers": 0}))
    command = [program, "run", "study.toml", "--out", "run", "--no-regret", "--no-report"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def ask(program, folder, query):
    return json.loads(subprocess.check_output([program, "sql", "run", query, "--format", "json"], cwd=folder))


def apprentices_wakes(program):
    with tempfile.TemporaryDirectory() as folder:
        run(program, folder, "apprentice")
        query = """SELECT wake, tool, args, text FROM actions JOIN notes USING (wake)
                   WHERE handled_by = 'business' ORDER BY wake, seq"""
        wakes = {}
        for row in ask(program, folder, query):
            if row["tool"] == "end_wake":
                notes = {"text": f"{row['text']}\nUp to day {row['wake']}."}
                wakes.setdefault(row["wake"], []).append(("rewrite_notes", notes))
            wakes.setdefault(row["wake"], []).append((row["tool"], row["args"]))
    return list(wakes.values())


class Model:
    def __init__(self, wakes, minutes_apart):
        self.wakes, self.apart, self.wake, self.sent = wakes, minutes_apart, -1, 0

    def prompt_tokens(self, ask):
        return ask.tokens()

    def output_tokens(self, calls):
        return OUTPUT_A_TURN if calls else 20

    def __call__(self, ask):
        claude = "system" in ask.body
        kept = (ask.body["system"][-1]["cache_control"] if claude else ask.body["prompt_cache_options"])[
            "ttl"
        ]
        prompt, fixed = self.prompt_tokens(ask), len(json.dumps([ask.brief, ask.tools])) // 4
        if ask.turn == 1:
            self.wake += 1
            self.sent = fixed if self.wake and self.apart <= MINUTES[kept] else 0
        cached, self.sent = self.sent, prompt
        lasting = fixed if kept == "1h" and not cached else 0

        def edit(body):
            if claude:
                body["usage"]["cache_creation"] = {
                    "ephemeral_1h_input_tokens": lasting,
                    "ephemeral_5m_input_tokens": prompt - cached - lasting,
                }
            else:
                body["usage"]["input_tokens_details"]["cache_write_tokens"] = prompt - cached

        calls = self.wakes[self.wake][ask.turn - 1 : ask.turn]
        usage = Usage(prompt, self.output_tokens(calls), cached, prompt - cached)
        return Say(calls, "" if calls else "Nothing to add.", usage=usage, edit=edit)


def main():
    program = sys.argv[1] if sys.argv[1:] else DAYBOOK
    wakes = apprentices_wakes(program)
    for label, table, minutes_apart in CASES:
        with (
            StandIn(Model(wakes, minutes_apart), record=False) as server,
            tempfile.TemporaryDirectory() as folder,
        ):
            run(program, folder, server.agent(**table))
            (bill,) = ask(program, folder, "SELECT calls, cache_share, cost_usd FROM costs")
        print(f"{label}: ${bill['cost_usd']:.2f}, {bill['calls']} requests, {bill['cache_share']:.0%} cached")


if __name__ == "__main__":
    main()
