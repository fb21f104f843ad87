"""A plan for a terminal."""

from rich.console import Console
from rich.text import Text

from reports.summary.planning import Need, Plan
from reports.summary.verdict import where
from reports.summary.wording import counted, dollars, listed, number
from reports.terminal.console import EXAMPLES, plain, show, table


def print_plan(plan: Plan, console: Console) -> None:
    one_seed = f"One seed of {counted(len(plan.arms), 'arm')} is {counted(plan.trials_a_seed, 'trial')}"
    if not plan.seed_cost_usd:
        show(console, plain(f"{one_seed} and made no paid model calls, so the budget sets no limit.", "bold"))
    elif plan.seeds is None:
        show(console, plain(f"{one_seed} and cost {dollars(plan.seed_cost_usd)}.", "bold"))
    else:
        bought = f"{dollars(plan.budget)} buys {counted(plan.seeds, 'seed')}"
        show(console, plain(f"{one_seed} and cost {dollars(plan.seed_cost_usd)}. {bought}.", "bold"))
        if plan.seeds < 2:
            show(console, Text("That cannot tell a difference from chance. Use fewer arms or fewer days."))
    if not plan.comparisons:
        show(
            console,
            Text("To say what can be detected, the pilot needs two arms whose gap varies over 2 seeds."),
        )
        return
    if plan.at_a_bound:
        warning = "scored as idle or the expert does, so the pilot's spread may be far too small"
        show(console, plain(f"{listed(plan.at_a_bound)} {warning}.", "yellow"))
    for place, c in enumerate(plan.comparisons[:EXAMPLES]):
        seen = f"{number(c.difference.mean, c.measure, signed=True)} on {counted(c.difference.seeds, 'seed')}"
        show(
            console, plain(f"\n{where(c)}: {c.a} - {c.b}, in {c.measure} (the pilot saw {seen})", "bold cyan")
        )
        body = (
            (
                size.seeds,
                dollars(size.cost_usd) if size.cost_usd else "",
                number(size.reaches[place].likely, c.measure),
                number(size.reaches[place].cautious, c.measure),
                "your budget" if size.seeds == plan.seeds else "",
            )
            for size in plan.sizes
        )
        show(console, *table(("seeds", "cost", "detects", "cautiously", ""), body, left=0))
        if need := plan.needs[place]:
            show(console, plain(_needed(need, c.measure, plan.seed_cost_usd)))
    if more := plan.comparisons[EXAMPLES:]:
        show(console, plain(f"\n... and {len(more)} more, in --json.", "dim"))
    show(
        console,
        plain(
            f"\nA true difference of that size is found 4 times in 5, at 5% over "
            f"{counted(plan.tests, 'comparison')}. The cautious figure takes the upper 80% limit of the "
            "pilot's spread. Run the study on new seeds: adding seeds to a pilot that you have read "
            "overstates the evidence. Arms that were chosen for their lead in the pilot will tend to lead "
            "by less, so give the least --difference that would matter."
        ),
    )


def _needed(need: Need, measure: str, seed_cost: float) -> str:
    likely, cautious = (
        counted(seeds, "seed") + (f" ({dollars(seeds * seed_cost)})" if seed_cost else "")
        for seeds in (need.likely, need.cautious)
    )
    return f"To find a difference of {number(need.difference, measure)}: {likely}, or cautiously {cautious}."
