"""What a study will take, before anything is spent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from decimal import Decimal
from math import ceil
from typing import Any, NamedTuple

from msgspec.structs import replace

from memory.services import Request
from trials.agents.programs import PROGRAMS
from trials.play import catalog, scripted
from trials.play.host import Host, Place, needs_host, rehearsing
from trials.play.spec import AgentSpec, MemorySpec, Progress, TrialSpec
from trials.play.trial import Trial
from trials.play.wake import Wake
from trials.study import services
from trials.study.commands import as_a_model
from trials.study.expand import Plan

CHARACTERS_A_TOKEN = 3.5
OUTPUT_A_TURN = 250
NOTES_FULL = 0.75
WAKES_SAMPLED = 10
ASSUMPTIONS = (
    "A model is assumed to make the calls that the scripted apprentice makes in the first "
    f"{WAKES_SAMPLED} wakes, one to a turn, and half as many again; to write {OUTPUT_A_TURN} tokens a turn; "
    f"and to keep its notes three quarters full. A token is taken as {CHARACTERS_A_TOKEN} characters. With "
    "caching, each turn reads all that the turn before it sent from the cache. A model that thinks at length "
    "costs more: run a pilot, then `daybook plan`."
)
OF_MEMORY = (
    "A memory is assumed to make the requests that it makes in those wakes, with no cache, and each reply "
    "of its model to be as long as the notes."
)


class Tokens(NamedTuple):
    """`new` are prompt tokens sent for the first time, and `repeated` those sent again."""

    requests: float = 0
    new: float = 0
    repeated: float = 0
    output: float = 0

    def plus(self, more: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(self, more, strict=True)))

    def times(self, factor: float) -> "Tokens":
        return Tokens(*(factor * count for count in self))


class Use(NamedTuple):
    """Of one model, by the agent or its memory, in all of an arm's trials. An unknown price costs None."""

    by_memory: bool
    model: str
    input_tokens: int
    output_tokens: int
    cost_usd: Decimal | None = None
    uncached_cost_usd: Decimal | None = None


class ArmEstimate(NamedTuple):
    """`doubts` say what the estimate leaves out."""

    arm: str
    trials: int
    wakes: int
    uses: list[Use]
    doubts: list[str]

    @property
    def known_cost(self) -> Decimal:
        return sum((use.cost_usd or Decimal(0) for use in self.uses), Decimal(0))


def estimate(plan: Plan) -> list[ArmEstimate]:
    counts, firsts = Counter(spec.arm for spec in plan.trials), {s.arm: s for s in reversed(plan.trials)}
    return [_of_arm(firsts[arm], trials) for arm, trials in counts.items()]


def priced_total(arms: Sequence[ArmEstimate]) -> Decimal:
    """Of the costs that are known."""
    return sum((arm.known_cost for arm in arms), Decimal(0))


def ample_cap(cost: Decimal) -> int:
    """A round cap with room for a model that writes three times as much as is assumed."""
    return 5 * ceil(2 * cost / 5)


def _of_arm(spec: TrialSpec, trials: int) -> ArmEstimate:
    wakes, models, doubts = trials * spec.last_wake, dict(_models(spec)), []
    if _is_a_known_program(spec.agent):
        doubts.append(
            f"{spec.agent.label} is priced as its bare model. What it adds to each prompt is left out."
        )
    elif "agent" not in models and spec.agent.kind != "scripted":
        doubts.append(f"What {spec.agent.label} itself spends cannot be estimated.")
    tokens: dict[str, Tokens] = {}
    if models:
        tokens, trouble = _rehearse(spec)
        if trouble:
            # A strategy may well fail on a made-up reply, and that says nothing of the agent's share.
            tokens |= _rehearse(replace(spec, memory=MemorySpec("scratchpad", "")))[0]
            doubts.append(
                f"The rehearsal of {spec.memory.label} ended early, so its own cost may be far higher. If "
                f"it needs replies in some form, give it a `sample_reply`. {trouble!r:.200}"
            )
    uses = [_use(part, model, tokens.get(part, Tokens()).times(wakes)) for part, model in models.items()]
    doubts += [
        f"{use.model} has no known price, so its cost is left out. The study file can give its `prices`."
        for use in uses
        if use.cost_usd is None
    ]
    return ArmEstimate(spec.arm, trials, wakes, uses, doubts)


def _models(spec: TrialSpec) -> Iterator[tuple[str, AgentSpec]]:
    """Those on a server: the agent, and by service the strategy's."""
    services.require_usable(spec.memory)
    if spec.agent.kind == "model":
        yield "agent", spec.agent
    elif _is_a_known_program(spec.agent):
        yield "agent", as_a_model(spec.agent)
    if model := services.model_of(spec.memory, spec.agent):
        yield "model", model
    if isinstance(embedder := services.embedder_of(spec.memory, spec.agent), AgentSpec):
        yield "embeddings", embedder


def _is_a_known_program(agent: AgentSpec) -> bool:
    return agent.kind == "command" and agent.name in PROGRAMS


def _use(part: str, model: AgentSpec, tokens: Tokens) -> Use:
    from trials.models.options import ModelOptions
    from trials.models.prices import PriceList

    options = ModelOptions.model_validate(model.options)
    use = Use(part != "agent", model.name, round(tokens.new + tokens.repeated), round(tokens.output))
    if not (prices := PriceList(model.name, options)).known:
        return use
    # Priced a request at a time, since a long prompt can have a higher rate.
    requests = max(1, round(tokens.requests))
    _, new, repeated, output = map(round, tokens.times(1 / requests))
    cost = uncached = requests * prices.estimate(fresh=new + repeated, output=output)
    if options.cache and not use.by_memory:
        cost = requests * prices.estimate(fresh=0, written=new, cached=repeated, output=output)
    return use._replace(cost_usd=cost, uncached_cost_usd=uncached)


def _rehearse(spec: TrialSpec) -> tuple[dict[str, Tokens], Exception | None]:
    """The tokens of a mean wake for each of `_models`, and any error that cut the rehearsal short."""
    trial, business = Trial(spec, Progress(), None), catalog.business(spec.business)
    player = next(name for name in ("apprentice", "expert", "random") if scripted.can_play(business, name))
    answer, cap = (
        rehearsing(trial.strategy),
        trial.strategy.options_type.model_validate(spec.memory.options).cap,
    )
    used: list[tuple[str, Tokens]] = []

    def serve(request: Request, place: Place) -> Future[Any]:
        reply = NOTES_FULL * cap / CHARACTERS_A_TOKEN + OUTPUT_A_TURN if request.service == "model" else 0
        used.append((request.service, Tokens(1, sum(map(len, request.texts)) / CHARACTERS_A_TOKEN, 0, reply)))
        return answer(request, place)

    begun, trouble = 0, None
    try:
        while begun < min(WAKES_SAMPLED, spec.last_wake):
            begun += 1
            host = Host(trial.strategy, serve, trial.folder) if needs_host(trial.strategy) else None
            wake = trial.open_wake(host)
            scripted.take_wake(wake, scripted.PLAYERS[player])
            trial.files, trial.folder = wake.notes.files, host.contents if host else {}
            used.append(("agent", _as_a_model_plays(wake, spec)))
    except Exception as error:
        trouble = error
    means: dict[str, Tokens] = {}
    for part, tokens in used:
        means[part] = means.get(part, Tokens()).plus(tokens.times(1 / begun))
    return means, trouble


def _as_a_model_plays(wake: Wake, spec: TrialSpec) -> Tokens:
    tools = sum(tool.size for tool in wake.tools)
    notes = max(len(wake.notes_shown), NOTES_FULL * wake.notes.options.cap * (spec.memory.name != "none"))
    opening = (len(wake.brief) + tools + notes + len(wake.situation)) / CHARACTERS_A_TOKEN
    turns = min(1.5 * len(wake.actions), spec.limits.max_turns) + bool(wake.notes.tools)
    results = 1.5 * sum(len(action.result) for action in wake.actions) / CHARACTERS_A_TOKEN
    added = results + turns * OUTPUT_A_TURN
    return Tokens(turns, opening + added, (turns - 1) * (opening + added / 2), turns * OUTPUT_A_TURN)
