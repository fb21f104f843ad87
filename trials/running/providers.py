"""A client for each model on each server, and whether the study's caps can hold it."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from trials.agents.programs import PROGRAMS
from trials.errors import Unpriced
from trials.models.server import Server
from trials.play import catalog, embedding
from trials.play.spec import AgentSpec, TrialSpec
from trials.running.commands import prices_of
from trials.study import resolve, servers, services
from trials.study.commands import as_a_model, require_runnable
from trials.study.schema import Study

if TYPE_CHECKING:
    from trials.models.embedder import Embedder
    from trials.models.prices import PriceList
    from trials.models.provider import Provider, Served

S = TypeVar("S", bound="Served")
_A_WAKE = {"fresh": 30_000, "cached": 60_000, "output": 3_000}


def _key(agent: AgentSpec) -> bytes:
    return msgspec.json.encode([agent.name, agent.label, agent.options], order="sorted")


class Providers:
    """Agents that share a label may be on different servers, so each is found by all that is stored of it."""

    def __init__(self, study: Study, agents: Iterable[AgentSpec]) -> None:
        """`agents` are whole, with any key in their URLs, which the trials' own specs lack."""
        self._study = study
        self._whole = {_key(resolve.storable(agent)): agent for agent in agents}
        self._found: dict[object, Any] = {}
        self._servers: dict[object, Server] = {}
        self.guesses: dict[str, Decimal] = {}
        """By the label of each agent whose trials have a price, what a wake may cost."""

    async def __aenter__(self) -> "Providers":
        return self

    async def __aexit__(self, *_: object) -> None:
        for served in self._found.values():
            await served.aclose()

    def hide(self, text: str) -> str:
        for served in self._found.values():
            text = served.hide(text)
        return text

    def server_of(self, served: "Served") -> Server:
        return self._servers.setdefault(served.server, Server())

    def connect(self, specs: Iterable[TrialSpec]) -> None:
        """Refuse any of these that cannot be played. No request is made."""
        for spec in {
            (_key(spec.agent), spec.memory.name, spec.memory.label): spec for spec in specs
        }.values():
            services.require_usable(spec.memory)
            uses = catalog.strategy(spec.memory.name).uses
            if spec.agent.kind == "model":
                self._guess(spec, self.of(spec.agent).prices, **_A_WAKE)
            elif spec.agent.kind == "command":
                require_runnable(spec.agent)
                self.guesses.setdefault(spec.agent.label, Decimal(0))  # It may report a cost.
                if spec.agent.name in PROGRAMS:
                    self._require_capped(as_a_model(spec.agent), prices := prices_of(spec.agent))
                    self._guess(spec, prices, **_A_WAKE)
            if "model" in uses:
                self._guess(spec, self.model_for(spec).prices, fresh=15_000, output=1_500)
            if "embeddings" in uses and isinstance(name := self.embedder_for(spec), str):
                embedding.load(name)

    def _guess(self, spec: TrialSpec, prices: "PriceList", **tokens: int) -> None:
        if prices.known:
            label, guess = spec.agent.label, prices.estimate(**tokens)
            self.guesses[label] = max(self.guesses.get(label, guess), guess)

    def of(self, agent: AgentSpec) -> "Provider":
        from trials.models.provider import Provider

        return self._connected(Provider, agent)

    def model_for(self, spec: TrialSpec) -> "Provider":
        """The model that the trial's strategy asks."""
        model = services.model_of(spec.memory, self._whole.get(_key(spec.agent), spec.agent))
        assert model, "only a strategy that uses a model can ask one"
        return self.of(model)

    def embedder_for(self, spec: TrialSpec) -> "Embedder | str":
        embedder = services.embedder_of(spec.memory, self._whole.get(_key(spec.agent), spec.agent))
        assert embedder is not None, "only a strategy that uses embeddings can ask for them"
        if isinstance(embedder, str):
            return embedder
        from trials.models.embedder import Embedder

        return self._connected(Embedder, embedder)

    def _connected(self, kind: Callable[[AgentSpec], S], given: AgentSpec) -> S:
        agent = self._whole.get(_key(given), given)
        if (key := (kind, _key(agent))) not in self._found:
            resolve.check_url(agent.options.get("base_url"), agent.label)
            self._require_capped(agent, (served := kind(agent)).prices)
            self._found[key] = served
        found: S = self._found[key]
        return found

    def _require_capped(self, agent: AgentSpec, prices: "PriceList") -> None:
        study = self._study
        capped = study.max_cost is not None or study.max_trial_cost is not None
        if not (prices.known or study.uncapped) and (capped or servers.is_hosted(agent)):
            raise Unpriced(
                f"the price of {agent.name} is unknown, so no cost cap could hold. In the study file, "
                "give it prices = {input = 3, output = 15}, in dollars for a million tokens. Or let "
                "it spend without limit, with --uncapped."
            )
