"""What a study will take, before anything is spent."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from trials.play import catalog, scripted
from trials.play.spec import Progress, TrialSpec
from trials.play.trial import Trial
from trials.study.expand import Plan

if TYPE_CHECKING:
    from trials.models.prices import PriceList

CHARACTERS_A_TOKEN = 3.5
OUTPUT_A_TURN = 250
WAKES_SAMPLED = 10
ASSUMPTIONS = (
    "A model is assumed to make the calls that the scripted apprentice makes in the first "
    f"{WAKES_SAMPLED} wakes, one to a turn, and half as many again; to write {OUTPUT_A_TURN} tokens a turn; "
    f"and to keep its notes three quarters full. A token is taken as {CHARACTERS_A_TOKEN} characters. With "
    "caching, each turn reads all that the turn before it sent from the cache. A model that thinks at length "
    "costs more: run a pilot, then `daybook plan`."
)


class Tokens(NamedTuple):
    """For one wake. `new` are prompt tokens sent for the first time, and `repeated` those sent again."""

    new: int
    repeated: int
    output: int

    def cost(self, prices: "PriceList", *, cached: bool) -> Decimal:
        # Priced a turn at a time, since a long prompt can have a higher rate.
        turns = max(1, self.output // OUTPUT_A_TURN)
        new, repeated, output = (count // turns for count in self)
        if cached:
            return turns * prices.estimate(fresh=0, written=new, cached=repeated, output=output)
        return turns * prices.estimate(fresh=new + repeated, output=output)


def tokens_a_wake(spec: TrialSpec) -> Tokens:
    business = catalog.business(spec.business)
    player = next(name for name in ("apprentice", "expert", "random") if scripted.can_play(business, name))
    trial = Trial(spec, Progress(), None)
    sampled = min(WAKES_SAMPLED, business.count_wakes(spec.settings["days"]))
    new = repeated = output = 0.0
    for _ in range(sampled):
        wake = trial.open_wake()
        scripted.take_wake(wake, scripted.PLAYERS[player])
        trial.files = wake.notes.files
        tools = sum(tool.size for tool in wake.tools)
        notes = max(len(wake.notes_shown), 0.75 * wake.notes.options.cap * (spec.memory.name != "none"))
        opening = (len(wake.brief) + tools + notes + len(wake.situation)) / CHARACTERS_A_TOKEN
        turns = min(1.5 * len(wake.actions), spec.limits.max_turns) + bool(wake.notes.tools)
        added = (
            1.5 * sum(len(action.result) for action in wake.actions) / CHARACTERS_A_TOKEN
            + turns * OUTPUT_A_TURN
        )
        new += opening + added
        repeated += (turns - 1) * (opening + added / 2)
        output += turns * OUTPUT_A_TURN
    return Tokens(*(round(count / sampled) for count in (new, repeated, output)))


class ArmEstimate(NamedTuple):
    """Tokens are None for an agent that is not a model, and costs also where the price is unknown."""

    arm: str
    trials: int
    wakes: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: Decimal | None = None
    uncached_cost_usd: Decimal | None = None


def estimate(plan: Plan) -> list[ArmEstimate]:
    counts, found = Counter(spec.arm for spec in plan.trials), []
    for arm, spec in {spec.arm: spec for spec in reversed(plan.trials)}.items():
        wakes = counts[arm] * spec.last_wake
        row = ArmEstimate(arm, counts[arm], wakes)
        if spec.agent.kind == "model":
            from trials.models.options import ModelOptions
            from trials.models.prices import PriceList

            options, tokens = ModelOptions.model_validate(spec.agent.options), tokens_a_wake(spec)
            row = row._replace(
                input_tokens=wakes * (tokens.new + tokens.repeated), output_tokens=wakes * tokens.output
            )
            if (prices := PriceList(spec.agent.name, options)).known:
                row = row._replace(
                    cost_usd=wakes * tokens.cost(prices, cached=options.cache),
                    uncached_cost_usd=wakes * tokens.cost(prices, cached=False),
                )
        found.append(row)
    return found[::-1]


def priced_total(arms: Sequence[ArmEstimate]) -> Decimal:
    """Of the costs that are known."""
    return sum((arm.cost_usd or Decimal(0) for arm in arms), Decimal(0))


def ample_cap(cost: Decimal) -> int:
    """A round cap with room for a model that writes three times as much as is assumed."""
    return 5 * ceil(2 * cost / 5)
