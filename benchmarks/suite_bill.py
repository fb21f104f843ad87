"""The quick suite's cost at list prices, for a model that plays as the one in examples/model-played did.

python -m benchmarks.suite_bill

The stand-in makes that model's calls again, one to a turn, in the worlds that it played. Each reply costs its
call, at four characters a token, and so many tokens of thought, which that ledger could not record.
"""

import json
import shutil
import tempfile
from pathlib import Path

import trials
from benchmarks.bill import CLAUDE, Model
from reports.reading.suite import REPORTING_SEEDS
from tests.standin.server import StandIn

THOUGHT_A_TURN = (0, 250, 1000)
PLAYED = """SELECT seed, list([tool, args::VARCHAR] ORDER BY seq) AS calls
            FROM actions JOIN trials USING (trial_id)
            WHERE memory = 'scratchpad' GROUP BY seed, wake ORDER BY seed, wake"""


class Thinker(Model):
    """What it thinks is sent back with each later turn of the wake, and is charged as prompt."""

    def __init__(self, wakes, thought):
        super().__init__(wakes, minutes_apart=0)
        self.thought = thought

    def prompt_tokens(self, ask):
        return ask.tokens() + self.thought * len(ask.exchanges)

    def output_tokens(self, calls):
        return self.thought + len(json.dumps(calls)) // 4 + 20


def main():
    with tempfile.TemporaryDirectory() as folder:
        sample = shutil.copytree(
            Path(__file__).parents[1] / "examples" / "model-played", Path(folder, "sample")
        )
        played = trials.Run(sample).sql(PLAYED)
        wakes = [[(tool, json.loads(args)) for tool, args in calls] for calls in played["calls"].to_list()]
        seeds = played["seed"].unique(maintain_order=True).to_list()
        for thought in THOUGHT_A_TURN:
            with StandIn(Thinker(wakes, thought), record=False) as server:
                for count in range(1, len(seeds) + 1):  # One at a time, so that the wakes come in order.
                    study = {"agents": server.agent(**CLAUDE), "seeds": seeds[:count], "max_cost": 100}
                    run = trials.run(out=Path(folder, str(thought)), regret=False, workers=0, **study)
            calls, cost = (each / len(seeds) for each in run.sql("SELECT calls, cost_usd FROM costs").row(0))
            print(
                f"{thought} tokens of thought a turn: ${cost:.2f} and {calls:.0f} requests a trial, "
                f"${cost * len(REPORTING_SEEDS):.0f} the suite. Scores:",
                *run.trials["score"].round(2),
            )


if __name__ == "__main__":
    main()
