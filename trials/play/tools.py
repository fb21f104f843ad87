"""A typed function becomes a tool: its schema, validation and help, derived once."""

import inspect
import json
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NoReturn

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from trials.play.spelling import arguments_meant

MAX_ARGUMENT_CHARS = 200_000
MAX_DEPTH = 200
MAX_NUMBER = 10**15


class BadArguments(Exception):
    """The arguments of a call cannot be used. The message is for the agent."""


def valid_text(text: str) -> str:
    """Text with any lone surrogate, which nothing downstream can store, replaced by U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _out_of_range(text: str) -> NoReturn:
    raise BadArguments(f"{text[:20]} is not a usable number. The limit is {MAX_NUMBER:.0e} either way.")


_DECODER = json.JSONDecoder(
    parse_int=lambda text: int(text) if abs(float(text)) <= MAX_NUMBER else _out_of_range(text),
    parse_float=lambda text: float(text) if abs(float(text)) <= MAX_NUMBER else _out_of_range(text),
    parse_constant=_out_of_range,
    strict=False,
)
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_TOO_DEEP = f"The arguments are nested too deeply. The limit is {MAX_DEPTH} levels."


def arguments_as_text(arguments: Any) -> str:
    """Some servers give a call's arguments as JSON text, and some as an object."""
    return arguments if isinstance(arguments, str) else to_json(arguments or {})


def clean_arguments(raw: str) -> str:
    """Whatever an agent sent, as a compact JSON object within the limits."""
    if len(raw) > MAX_ARGUMENT_CHARS:
        raise BadArguments(f"The arguments are {len(raw):,} characters. The limit is {MAX_ARGUMENT_CHARS:,}.")
    try:
        parsed = _DECODER.decode(raw.strip() or "{}")
        if not isinstance(parsed, dict):
            raise BadArguments("The arguments must be one JSON object.")
        return valid_text(to_json(parsed))
    except RecursionError:
        raise BadArguments(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise BadArguments(f"The arguments are not valid JSON: {error}.") from None


class Tool:
    """A function whose first parameter is its owner, and whose others are the agent's arguments."""

    def __init__(self, function: Callable[..., str]) -> None:
        self.function = function
        self.name = function.__name__
        self.description = " ".join((inspect.getdoc(function) or "").split())

    @cached_property
    def _model(self) -> type[BaseModel]:
        # The owner's type is left unresolved, since it is often imported for type checking alone.
        scope = inspect.unwrap(self.function).__globals__
        fields: dict[str, Any] = {
            name: (
                eval(given.annotation, scope) if isinstance(given.annotation, str) else given.annotation,
                ... if given.default is given.empty else given.default,
            )
            for name, given in list(inspect.signature(self.function).parameters.items())[1:]
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """JSON Schema with no references or titles, which some providers refuse and all charge for."""
        schema = self._model.model_json_schema()
        plain: dict[str, Any] = _inline(schema, schema.pop("$defs", {}))
        return plain

    @cached_property
    def size(self) -> int:
        """Roughly the bytes that it adds to a prompt."""
        return len(self.description) + len(to_json(self.schema))

    def run(self, owner: object, values: dict[str, Any]) -> str:
        result = self.function(owner, **values)
        if not isinstance(result, str):
            raise TypeError(f"the tool {self.name} must return text, not {type(result).__name__}")
        return result

    def understand(self, raw: str) -> tuple[str, dict[str, Any], bool]:
        """The arguments as they are recorded, their values, and whether they had to be spelt afresh."""
        try:
            return (cleaned := clean_arguments(raw)), self.validate(cleaned), False
        except BadArguments as refusal:
            try:
                meant = arguments_meant(raw, self.schema) if len(raw) <= MAX_ARGUMENT_CHARS else None
                if not isinstance(meant, dict):
                    raise refusal
                cleaned = clean_arguments(to_json(meant))
            except RecursionError:
                raise refusal from None
        return cleaned, self.validate(cleaned), True

    def validate(self, arguments: str) -> dict[str, Any]:
        try:
            return self._model.model_validate_json(arguments).__dict__
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
            if "recursion limit" in faults[0]["msg"]:
                raise BadArguments(_TOO_DEEP) from None
            listed = "; ".join(f"{'.'.join(map(str, f['loc']))[:80]}: {f['msg']}" for f in faults[:5])
            raise BadArguments(f"{listed}. Usage: {self.name} {signature(self.schema)}") from None


@cache
def as_tool(function: Callable[..., str]) -> Tool:
    return Tool(function)


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    return {
        key: {name: _inline(field, definitions) for name, field in value.items()}
        if key == "properties"
        else _inline(value, definitions)
        for key, value in node.items()
        if key not in ("title", "$ref")
    }


def signature(schema: dict[str, Any]) -> str:
    """A schema in one line, for agents and people who read text. `?` marks what may be left out."""
    if "properties" in schema:
        fields = (
            f'"{name}"{"" if name in schema.get("required", ()) else "?"}: {signature(field)}'
            + (f" ({field['description']})" if "description" in field else "")
            for name, field in schema["properties"].items()
        )
        return f"{{{', '.join(fields)}}}"
    if "anyOf" in schema:
        return " | ".join(map(signature, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(to_json, schema["enum"]))
    if "items" in schema:
        return f"[{signature(schema['items'])}, ...]"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"{{string: {signature(values)}, ...}}"
    return str(schema.get("type", "any"))
