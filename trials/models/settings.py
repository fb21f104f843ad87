"""Refuses a setting that would do nothing, so that two arms cannot differ only on paper.

pydantic-ai drops in silence what it thinks that a model cannot take. So a request is built with the setting
and without it, and never sent, and the two are compared.
"""

import asyncio
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from difflib import get_close_matches
from typing import Any, cast

import httpx2
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from trials.errors import BadInput
from trials.models.options import EFFORTS
from trials.models.transport import Exchange, exchange

_OF_ANY_PROVIDER = list(ModelSettings.__annotations__)
_SENT_AS_IT_IS = "To send a field as it is, put it in sampling.extra_body."


def require_in_service(model: Model) -> None:
    notice = model.profile.get("deprecation")
    if notice and notice.retirement_date and notice.retirement_date <= date.today():
        instead = f" Its provider recommends {notice.replacement}." if notice.replacement else ""
        raise BadInput(
            f"this model was retired on {notice.retirement_date}.{instead} "
            "If your own server still has it, give the agent allow_retired = true."
        )


def require_known(model: Model, asked: dict[str, Any]) -> None:
    """All that can be checked of a provider whose requests cannot be seen."""
    for name in asked.keys() - _OF_ANY_PROVIDER:
        if not name.startswith(f"{model.system}_"):
            raise BadInput(_not_sent(name))


def require_sent(model: Model, asked: dict[str, Any], beside: dict[str, Any]) -> httpx2.URL:
    """`beside` are Daybook's own settings. Gives the address to which requests will go."""
    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings():  # The caller's thread may have a loop.
        warnings.simplefilter("ignore")
        return thread.submit(asyncio.run, _compare(model, asked, beside)).result()


async def _compare(model: Model, asked: dict[str, Any], beside: dict[str, Any]) -> httpx2.URL:
    whole = await _rehearse(model, beside | asked)

    async def same_with(changed: dict[str, Any]) -> bool:
        other = await _rehearse(model, beside | changed)
        return (other.content, other.headers.multi_items()) == (whole.content, whole.headers.multi_items())

    for name, value in asked.items():
        if name == "thinking":
            if value is False and model.profile.get("thinking_always_enabled"):
                raise BadInput(
                    "thinking cannot be turned off for this model. Give it a level, such as 'low'."
                )
            if await same_with(asked | {name: not value}):
                raise BadInput(
                    f"thinking would not be sent, as this model is not known to think. {_SENT_AS_IT_IS}"
                )
            milder = _nearer_the_middle(value)
            if (
                milder
                and f'"{value}"'.encode() not in whole.content.lower()
                and await same_with(asked | {name: milder})
            ):
                raise BadInput(
                    f"thinking = {value!r} would be sent to this model as {milder!r} is. Use that."
                )
        elif name == "max_tokens":
            if str(value).encode() not in whole.content:
                raise BadInput(
                    f"max_tokens = {value} would not be sent: it does not suit this model or its thinking."
                )
        elif await same_with({key: asked[key] for key in asked if key != name}):
            raise BadInput(_not_sent(name))
    return whole.url


def _nearer_the_middle(effort: object) -> str | None:
    if effort not in EFFORTS or effort == "medium":
        return None
    place = EFFORTS.index(effort)
    return EFFORTS[place + (1 if place < EFFORTS.index("medium") else -1)]


def _not_sent(name: str) -> str:
    if name == "service_tier":
        return "this model's provider has no such tier."
    if name in _OF_ANY_PROVIDER:
        return f"{name} would not be sent to this model, as it is set up. Leave it out. {_SENT_AS_IT_IS}"
    near = get_close_matches(name.lower(), _OF_ANY_PROVIDER, n=1)
    return f"sampling.{name} would not be sent. {f'Did you mean {near[0]!r}?' if near else _SENT_AS_IT_IS}"


async def _rehearse(model: Model, settings: dict[str, Any]) -> httpx2.Request:
    exchange.set(seen := Exchange(rehearsal=True))
    try:
        await model_request(
            model,
            [wire.ModelRequest([wire.UserPromptPart("Today.")], instructions="The brief.")],
            model_settings=cast(ModelSettings, settings),
            model_request_parameters=ModelRequestParameters(function_tools=[ToolDefinition(name="end_wake")]),
            instrument=False,
        )
    except Exception as error:
        if not seen.request:
            raise BadInput(
                f"no request can be made with these settings. {type(error).__name__}: {error}"
            ) from None
    assert seen.request
    return seen.request
