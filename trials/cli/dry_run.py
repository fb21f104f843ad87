"""`--dry-run`: what a study would take, and what of it would fit in its cap."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from trials.cli.display import dollars, print_table, say
from trials.errors import BadInput, MissingKey, Unpriced
from trials.running.providers import Providers
from trials.study.estimate import ASSUMPTIONS, ArmEstimate, ample_cap, estimate, priced_total
from trials.study.expand import Plan


def show_estimate(plan: Plan, *, whole: bool = False) -> None:
    """`whole` is for a study of which a part is of no use."""
    obstacle = _obstacle(plan)
    arms = estimate(plan)
    rows: list[Sequence[object]] = [
        (
            a.arm,
            a.trials,
            a.wakes,
            a.input_tokens,
            a.output_tokens,
            dollars(a.cost_usd),
            dollars(a.uncached_cost_usd),
        )
        for a in arms
    ]
    models = [arm for arm in arms if arm.input_tokens]
    columns = ("arm", "trials", "wakes", "tokens in", "tokens out", "cost", "uncached")[: 7 if models else 3]
    print_table(columns, [row[: len(columns)] for row in rows])
    trials, wakes = len(plan.trials), sum(arm.wakes for arm in arms)
    print(f"The whole study is {trials:,} trial{'s' * (trials != 1)}, {wakes:,} wakes. Nothing was run.")
    if any(arm.cost_usd is not None for arm in arms):
        cost = priced_total(arms)
        print(f"Estimated cost: {dollars(cost)}. The run pauses at {dollars(plan.study.cap)} (--max-cost).")
        for line in (*_fit(plan, cost, whole=whole), *_over_trial_cap(plan, arms)):
            print(line)
    if any(arm.cost_usd is None for arm in models):
        print("An arm with no cost has a model whose price is unknown. The study file can give its `prices`.")
    if models:
        print(ASSUMPTIONS)
    if obstacle:
        say(f"Before it can run: {obstacle}")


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
    if fitting:
        flag = "" if whole else f": --seeds {_as_typed(seeds[:fitting])}"
        yield f"The cap covers {fitting:,} of the {len(seeds):,} seeds, {each}{flag}"
    else:
        yield f"The cap covers no whole seed, {each}.{'' if whole else ' Use fewer arms, repeats or --days.'}"
    yield f"For all of it, with room for a model that writes more: --max-cost {ample_cap(cost)}"


def _over_trial_cap(plan: Plan, arms: list[ArmEstimate]) -> Iterator[str]:
    cap = plan.study.max_trial_cost
    for arm in arms:
        if cap is not None and (a_trial := (arm.cost_usd or Decimal(0)) / arm.trials) > cap:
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
