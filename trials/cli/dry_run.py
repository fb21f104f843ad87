"""`--dry-run`: what a study would take, and what of it would fit in its cap."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from reports.text import printable
from trials.cli.display import dollars, print_table, say
from trials.errors import BadInput, MissingKey, Unpriced
from trials.running.providers import Providers
from trials.study.estimate import ASSUMPTIONS, OF_MEMORY, ArmEstimate, Use, ample_cap, estimate, priced_total
from trials.study.expand import Plan


def show_estimate(plan: Plan, *, whole: bool = False) -> None:
    """`whole` is for a study of which a part is of no use."""
    obstacle = _obstacle(plan)
    arms = estimate(plan)
    uses = [use for arm in arms for use in arm.uses]
    columns = ("arm", "trials", "wakes", "tokens in", "tokens out", "cost", "uncached")[: 7 if uses else 3]
    print_table(columns, [row[: len(columns)] for arm in arms for row in _rows(arm)])
    trials, wakes = len(plan.trials), sum(arm.wakes for arm in arms)
    print(f"The whole study is {trials:,} trial{'s' * (trials != 1)}, {wakes:,} wakes. Nothing was run.")
    if any(use.cost_usd is not None for use in uses):
        cost = priced_total(arms)
        print(f"Estimated cost: {dollars(cost)}. The cap is {dollars(plan.study.cap)} (--max-cost).")
        for line in (*_fit(plan, cost, whole=whole), *_over_trial_cap(plan, arms)):
            print(line)
    for doubt in dict.fromkeys(doubt for arm in arms for doubt in arm.doubts):
        print(printable(doubt))
    if uses:
        print(ASSUMPTIONS, *[OF_MEMORY] * any(use.by_memory for use in uses))
    if obstacle:
        say(f"Before it can run: {obstacle}")


def _rows(arm: ArmEstimate) -> Iterator[Sequence[object]]:
    """The agent's, and under it one for each of its memory's models."""

    def figures(use: Use) -> tuple[object, ...]:
        costs = (dollars(cost, "unknown") for cost in (use.cost_usd, use.uncached_cost_usd))
        return use.input_tokens, use.output_tokens, *costs

    agents = [figures(use) for use in arm.uses if not use.by_memory]
    yield arm.arm, arm.trials, arm.wakes, *(agents[0] if agents else [None] * 4)
    yield from ((f"  and its memory, on {u.model}", None, None, *figures(u)) for u in arm.uses if u.by_memory)


def _fit(plan: Plan, cost: Decimal, *, whole: bool) -> Iterator[str]:
    """A run that is short of money plays its lowest seeds first, with every arm and repeat of each."""
    seeds, cap = plan.study.seeds, plan.study.cap
    if not cost:
        return
    a_seed = cost / len(seeds)
    fitting, each = int(cap / a_seed), f"at {dollars(a_seed)} a seed"
    if cost <= cap:
        yield (
            "That fits."
            if whole
            else f"That fits: the cap would cover {fitting:,} seed{'s' * (fitting != 1)}, {each}."
        )
        return
    if whole:
        yield "That does not fit, and a part of it gives no figure."
    elif fitting:
        flag = f"--seeds {_as_typed(seeds[:fitting])}"
        yield f"The cap covers {fitting:,} of the {len(seeds):,} seeds, {each}: {flag}"
    else:
        yield f"The cap covers no whole seed, {each}. Use fewer arms, repeats or --days."
    yield f"For all of it, with room for a model that writes more: --max-cost {ample_cap(cost)}"


def _over_trial_cap(plan: Plan, arms: list[ArmEstimate]) -> Iterator[str]:
    cap = plan.study.max_trial_cost
    for arm in arms:
        if cap is not None and (a_trial := arm.known_cost / arm.trials) > cap:
            yield f"A trial of {arm.arm}, at {dollars(a_trial)}, would pause at --max-trial-cost {cap}."


def _as_typed(seeds: list[int]) -> str:
    known = set(seeds)
    firsts, lasts = ([seed for seed in seeds if seed + step not in known] for step in (-1, 1))
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _obstacle(plan: Plan) -> BadInput | None:
    """Refuse what a real run would, except that an estimate needs no key and no price."""
    try:
        Providers(plan.study, plan.agents.values()).connect(plan.trials)
    except (MissingKey, Unpriced) as missing:
        return missing
    return None
