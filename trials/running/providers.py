"""A client for each model on each server, and whether the study's caps can hold it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from trials.errors import Unpriced
from trials.play.spec import AgentSpec
from trials.study import resolve, servers
from trials.study.schema import Study

if TYPE_CHECKING:
    from trials.models.provider import Provider


def _key(agent: AgentSpec) -> bytes:
    return msgspec.json.encode([agent.name, agent.label, agent.options], order="sorted")


class Providers:
    """Agents that share a label may be on different servers, so each is found by all that is stored of it."""

    def __init__(self, study: Study, agents: Iterable[AgentSpec]) -> None:
        """`agents` are whole, with any key in their URLs, which the trials' own specs lack."""
        self._study = study
        self._whole = {_key(resolve.storable(agent)): agent for agent in agents}
        self._found: dict[bytes, tuple[AgentSpec, Provider]] = {}

    @property
    def connected(self) -> list[tuple[AgentSpec, "Provider"]]:
        return list(self._found.values())

    def connect(self, agents: Iterable[AgentSpec]) -> None:
        """Refuse any of these that cannot be played. No request is made."""
        for agent in agents:
            if agent.kind == "model":
                self.of(resolve.storable(agent))

    def of(self, stored: AgentSpec) -> "Provider":
        if (key := _key(stored)) not in self._found:
            from trials.models.provider import Provider

            agent = self._whole.get(key, stored)
            resolve.check_url(agent.options.get("base_url"), agent.label)
            self._require_capped(agent, provider := Provider(agent))
            self._found[key] = (stored, provider)
        return self._found[key][1]

    def _require_capped(self, agent: AgentSpec, provider: "Provider") -> None:
        study = self._study
        capped = study.max_cost is not None or study.max_trial_cost is not None
        if not (provider.prices.known or study.uncapped) and (capped or servers.is_hosted(agent)):
            raise Unpriced(
                f"the price of {provider.name} is unknown, so no cost cap could hold. In the study file, "
                "give the agent prices = {input = 3, output = 15}, in dollars for a million tokens. Or let "
                "it spend without limit, with --uncapped."
            )
