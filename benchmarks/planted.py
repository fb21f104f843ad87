"""Plants faults in a noisy apprentice's trials, and counts how often Daybook finds them.

python -m benchmarks.planted {mistakes,deletions,lines} [--seeds 1000-1059] [BUSINESS ...]

The apprentice leaves out 5% of its calls and 5% of its new lines.

mistakes   All the calls of one wake are left out: one that is worth about an average wake's share of the
           expert's lead. A wake's cost is how much better the same apprentice ends, with the same later
           luck, if that wake alone is faultless. A seed counts only if the planted wake costs most, and is
           found if that wake has the highest regret. Inferred choices are costed as regret costs them, so
           that part is no independent test. A loss that takes two faults is charged to the later one.
deletions  One wake in the middle half empties the notes. A seed counts only if more chances are then missed.
lines      A line from other trials' notes replaces any on its subject. It must cost a careful apprentice a
           tenth of an average wake's share. The search runs with its defaults, and again with --unmended.
"""

import argparse
import asyncio
import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

import reports
import trials
from memory import Waking
from trials.experiments.blame import possible_changes, unmended_regret, usable_variant
from trials.experiments.search import search
from trials.play import catalog
from trials.play.playout import blind_wake
from trials.play.scripted import STEADY, Character, apprentice, expert, take_wake
from trials.play.spec import Progress, Snapshot
from trials.play.trial import baselines, build_notes, build_world, play_scripted
from trials.play.wake import Wake
from trials.replay.regret import Position, choices_regret, grade
from trials.running import loading
from trials.running.session import Session
from trials.study.schema import parse_seeds

NOISE = {"slip": 0.05, "lapse": 0.05}
NOISY = Character(**NOISE)
NOTES = "notes.md"


class Moment(NamedTuple):
    """A trial before a wake, or at its end."""

    wake: int
    day: int
    shift: int
    state: bytes
    notes: dict[str, str]
    lost: int
    """What the inferred choices of the wake before were expected to lose."""

    def planting(self, option):
        return NOISE | {option: [self.day], "only_shift": self.shift + 1}


def plan_of(business, seeds):
    keys = {"businesses": business, "agents": {"name": "apprentice", **NOISE}, "seeds": seeds, "workers": 0}
    return loading.from_file(None, keys)[0]


def with_options(spec, options):
    return replace(spec, agent=replace(spec.agent, options=options))


def record(plan, options, folder, *, regret):
    """Run the seeds that have `options` through the runner, into one ledger."""
    specs = [with_options(spec, options[spec.seed]) for spec in plan.trials if spec.seed in options]
    with Session(plan._replace(trials=specs), folder, regret=regret) as session:
        assert asyncio.run(session.run()).exit_code == 0
    return trials.Run(folder)


def play_wake(spec, world, notes, character):
    wake = Wake(world, build_notes(spec.memory, notes, Waking(world.day)))
    take_wake(wake, apprentice, character)
    return wake.notes.files


def moments(spec, character):
    """The trial before each wake, and at its end."""
    world, notes, found = build_world(spec), {}, []
    while True:
        found.append(
            Moment(
                len(found) + 1,
                world.day,
                world.shift,
                world.save(),
                notes,
                choices_regret(world.log.collect()),
            )
        )
        if world.finished:
            return found
        notes = play_wake(spec, world, notes, character)


def outcome_from(spec, state, notes, character):
    """The outcome if the apprentice plays on from here. The casework is left out, since it turns on luck."""
    world = build_world(spec, state).without_casework()
    while not world.finished:
        notes = play_wake(spec, world, notes, character)
    return world.outcome()


def value_of_wake(spec, moment, character):
    """The outcome if a careful apprentice plays on after this wake, less what its inferred choices lose."""
    world = build_world(spec, moment.state)
    notes = play_wake(spec, world, moment.notes, character)
    return outcome_from(spec, world.save(), notes, STEADY) - choices_regret(world.log)


def a_wakes_worth(spec):
    ends = baselines(spec)
    return (ends.expert - ends.idle) / spec.last_wake


def wake_to_spoil(spec):
    """A random wake among those whose calls are worth an average wake's or more, or else the best there is.

    The stake is judged by a careful apprentice playing on, so a wake that can be made up for has none.
    """
    enough, candidates, stakes = a_wakes_worth(spec), moments(spec, NOISY)[:-1], []
    random.Random(spec.seed).shuffle(candidates)
    for moment in candidates:
        absent = Character(absent_on=(moment.day,), only_shift=moment.shift + 1)
        with_calls, without = (value_of_wake(spec, moment, c) for c in (STEADY, absent))
        if with_calls - without >= enough:
            return moment
        stakes.append(with_calls - without)
    return candidates[stakes.index(max(stakes))]


def cost_of_wake(spec, before, after, character, actual):
    """What all of a wake's faults cost: how much better the same apprentice ends if that wake has none.

    In a faultless wake the calls are the expert's, and no line goes unwritten. Every later wake is the
    noisy apprentice's own, with the same luck, so only the inferred choices are costed as regret does it.
    """
    notes = play_wake(spec, build_world(spec, before.state), before.notes, STEADY)
    world = build_world(spec, before.state)
    blind_wake(world, expert)
    if (world.save(), notes) == (after.state, after.notes):
        return 0
    return outcome_from(spec, world.save(), notes, character) - actual + after.lost


def is_costliest(spec, planted):
    character = Character(**planted.planting("absent_on"))
    trial = moments(spec, character)
    actual = build_world(spec, trial[-1].state).without_casework().outcome()

    def cost(wake):
        return cost_of_wake(spec, trial[wake - 1], trial[wake], character, actual)

    its_cost = cost(planted.wake)
    others = (wake for wake in range(1, len(trial)) if wake != planted.wake)
    return its_cost > 0 and all(cost(wake) < its_cost for wake in others)


def mistakes(plan, folder):
    """One wake's calls are left out. Where that was the costliest slip, is it the worst wake by regret?"""
    spoiled = {spec.seed: wake_to_spoil(spec) for spec in plan.trials}
    run = record(plan, {s: m.planting("absent_on") for s, m in spoiled.items()}, folder, regret=True)
    query = """SELECT seed, list(wake) FROM (
        FROM regret JOIN trials USING (trial_id) QUALIFY regret = max(regret) OVER (PARTITION BY seed)
    ) GROUP BY seed"""
    worst = dict(run.sql(query).rows())
    for spec in plan.trials:
        found = worst[spec.seed] == [spoiled[spec.seed].wake]
        yield (
            spec.seed,
            ("found" if found else "missed") if is_costliest(spec, spoiled[spec.seed]) else "left out",
        )


def middle_wakes(spec, trial):
    """The middle half of the wakes, in random order."""
    quarter = len(trial) // 4
    return random.Random(spec.seed).sample(trial[quarter : -quarter - 1], len(trial) - 2 * quarter - 1)


def deletions(plan, folder):
    """One wake empties the notes. Where that led to more misses, are most `lost` ones traced to that wake?"""
    wiped = {spec.seed: middle_wakes(spec, moments(spec, NOISY))[0] for spec in plan.trials}
    runs = {
        "wiped": {s: m.planting("wipe_on") for s, m in wiped.items()},
        "kept": dict.fromkeys(wiped, NOISE),
    }
    misses = {}
    for name, options in runs.items():
        run = record(plan, options, folder / name, regret=False)
        misses[name] = reports.lesson_traces(reports.load(run.folder)).chances.filter(
            pl.col("step") != "applied"
        )
    for seed, moment in wiped.items():
        missed, usual = (misses[name].filter(seed=seed) for name in runs)
        found = missed.filter(cause="lost")["fault_wake"].mode().to_list() == [moment.wake]
        yield seed, ("found" if found else "missed") if missed.height > usual.height else "left out"


def false_lines(rng, own, everyones):
    """Other trials' lines: as they are, under one of this trial's subjects, or with one of its names."""
    while True:
        mine, other = rng.choice(own), rng.choice(everyones)
        yield other
        yield f"{mine.partition(': ')[0]}: {other.partition(': ')[2]}"
        yield f"- {mine.split()[1].removesuffix(':')} {other.split(' ', 2)[2]}"


def plant_line(spec, trial, everyones):
    """A moment, and a false line that costs a careful apprentice a tenth of a wake's worth in that one wake.

    The line takes the place of any on its subject, as it would if the agent had misheard some news.
    """
    rng, enough = random.Random(spec.seed), a_wakes_worth(spec) / 10
    own = sorted({line for moment in trial for line in moment.notes.get(NOTES, "").splitlines()})
    for moment in middle_wakes(spec, trial)[:8]:
        true, values = moment.notes.get(NOTES, "").splitlines(), {}

        def value(lines, moment=moment, values=values):
            world = build_world(spec, moment.state)
            play_wake(spec, world, {NOTES: "\n".join(lines)}, STEADY)
            if (state := world.save()) not in values:
                values[state] = outcome_from(spec, state, trial[moment.wake].notes, STEADY)
            return values[state] - choices_regret(world.log)

        sound = value(true)
        for _, line in zip(range(60), false_lines(rng, own, everyones), strict=False):
            planted = [each for each in true if each.partition(": ")[0] != line.partition(": ")[0]]
            planted.insert(rng.randint(0, len(planted)), line)
            if line not in true and len("\n".join(planted)) <= 4000 and sound - value(planted) >= enough:
                return moment, line, {NOTES: "\n".join(planted)}
    return None


def single_wake(spec, moment, notes, repeat):
    """One single wake, played as the runner would, but with no ledger."""
    memory = replace(spec.memory, notes=notes, notes_are_own=True)
    spec = replace(
        spec, kind="blame", repeat=repeat, first_wake=moment.wake, last_wake=moment.wake, memory=memory
    )
    commit, fault = play_scripted(spec, Progress(wakes_done=moment.wake - 1), Snapshot(moment.state, None), 1)
    assert not fault, fault
    return commit.moves[0]


def plain_regret(spec, state, moves):
    _, rows = grade(spec, Position(state), [moves])
    return float(json.loads(rows)["regret"][0]["regret"])


def blamed(spec, moment, notes, earlier, grader):
    """What `blame` finds with its default repeats and wakes."""
    graded = {}

    def regret(part, repeat):
        moves = single_wake(spec, moment, usable_variant(spec.memory, notes, part), repeat)
        if (calls := tuple(moves.calls)) not in graded:
            graded[calls] = grader(spec, moment.state, moves)
        return graded[calls]

    async def play(parts, repeats):
        return [[regret(part, repeat) for repeat in repeats] for part in parts]

    return asyncio.run(search(play, possible_changes(spec.memory, notes, earlier), 3, 150))


def lines(plan, _):
    """A false line is put in the notes. Does `blame` put it first, when each variant has luck of its own?"""
    played = {spec.seed: moments(spec, NOISY) for spec in plan.trials}
    everyones = sorted(
        {line for trial in played.values() for m in trial for line in m.notes.get(NOTES, "").splitlines()}
    )
    for spec in plan.trials:
        trial, fickle = played[spec.seed], with_options(spec, NOISE | {"fickle": True})
        if not (planted := plant_line(spec, trial, everyones)):
            yield spec.seed, "left out"
            continue
        moment, line, notes = planted
        earlier = [each.notes for each in reversed(trial[: moment.wake])]
        result = blamed(fickle, moment, notes, earlier, plain_regret)
        plays = result.plays
        if not any(finding.sure for finding in result.findings):  # The command then suggests --unmended.
            result = blamed(fickle, moment, notes, earlier, unmended_regret)
            plays += result.plays
            yield spec.seed, "(tried unmended)"
        named = [finding.change.text for finding in result.findings]
        yield spec.seed, "found" if named[:1] == [line] else "named later" if line in named else "missed"
        yield from [(spec.seed, "(wakes played)")] * plays


PROOFS = {proof.__name__: proof for proof in (mistakes, deletions, lines)}


def prove(proof, business, seeds):
    """The seeds with each result."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for seed, result in PROOFS[proof](plan_of(business, seeds), Path(folder, "run")):
            results.setdefault(result, []).append(seed)
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proof", choices=PROOFS)
    parser.add_argument("businesses", nargs="*", default=catalog.built_in_businesses())
    parser.add_argument("--seeds", type=parse_seeds, default="1000-1059")
    given = parser.parse_args()
    for name in given.businesses:
        results = prove(given.proof, name, given.seeds)
        counts = ", ".join(f"{result} {len(seeds)}" for result, seeds in sorted(results.items()))
        print(f"{name}: {counts}. Seeds missed: {results.get('missed', [])}", flush=True)
