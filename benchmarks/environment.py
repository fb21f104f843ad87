"""Steps and graded wakes a second of CPU in the environment, on `fleet` with `scratchpad`.

python -m benchmarks.environment

The calls are collected beforehand, and then made again against the clock.
Resets are counted, and so is all that happens between wakes. There are two mixes:

- the apprentice's own calls, which are few, since it sends each kind of decision in one batch;
- the calls that a language model made in examples/model-played.
"""

import time
from pathlib import Path

import duckdb

from memory.scratchpad import Scratchpad
from trials import Environment
from trials.play import catalog, playout, scripted

PLAYED = Path(__file__).parents[1] / "examples" / "model-played" / "ledger.duckdb"


def apprentices(seeds=range(7100, 7120)):
    fleet = catalog.business("fleet")
    for seed in seeds:
        wakes = playout.wakes(fleet(seed, fleet.configure({})), scripted.apprentice, Scratchpad)
        ordered = (sorted(wake.actions, key=lambda action: action.tool == "end_wake") for wake in wakes)
        yield seed, [action[:2] for actions in ordered for action in actions]


def models():
    query = """SELECT seed, list((tool, args) ORDER BY wake, seq) FROM actions JOIN trials USING (trial_id)
               WHERE strategy IN ('scratchpad', 'none') GROUP BY trial_id, seed ORDER BY trial_id"""
    with duckdb.connect(PLAYED, read_only=True) as ledger:
        return ledger.execute(query).fetchall()


def timed(trials, *, rewards=False, scored=False):
    env, steps, wakes = Environment("fleet", rewards=rewards), 0, 0
    began = time.process_time()
    for seed, calls in trials:
        env.reset(seed)
        for call in calls:
            step = env.step(*call)
            steps, wakes = steps + 1, wakes + (step.fresh or step.done)
        assert env.done
        if scored:
            env.result()
    took = time.process_time() - began
    return (
        f"{steps / took:,.0f} steps and {wakes / took:,.0f} wakes a second ({steps / wakes:.1f} steps a wake)"
    )


def within_wakes(trials):
    """Only the steps that do not end a wake, and a copy made just before each that does."""
    env, took = Environment("fleet"), {"steps": [], "copies": []}
    for seed, calls in trials:
        env.reset(seed)
        for call in calls:
            began = time.process_time()
            env.copy() if call[0] == "end_wake" else env.step(*call)
            took["copies" if call[0] == "end_wake" else "steps"].append(time.process_time() - began)
            if call[0] == "end_wake":
                env.step(*call)
    return ", ".join(f"{len(times) / sum(times):,.0f} {name} a second" for name, times in took.items())


if __name__ == "__main__":
    for name, trials in (("The apprentice", list(apprentices())), ("A model", models())):
        timed(trials[:1])
        print(f"{name}'s calls, {len(trials)} trials")
        print("  no rewards:", timed(trials))
        print("  with the score, each on a new seed:", timed(dict(trials).items(), scored=True))
        print("  with rewards:", timed(trials[:6], rewards=True))
        print("  within wakes:", within_wakes(trials))
