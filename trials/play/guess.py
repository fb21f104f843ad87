"""Arguments made up from a tool's schema: plausible ones for `random`, absurd ones for `check`."""

import random
import re
from typing import Any

_NAME = re.compile(r"[A-Za-z]+-?\d[\w-]*|[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_ABSURD: list[Any] = [
    *(-1, 0, -(10**9), 10**9, 10**14, 10**30, 0.001, float("nan"), float("inf")),
    *("", " ", "no-such-id", "-1", "99:99", "../..", "{x}", "(", "\u00b2", "\ud835", "x" * 3000),
    *(None, True, [], {}, [[]]),
]


class Guesser:
    """Fills a schema with names that it has read. `absurdity` is the chance of nonsense in each place."""

    def __init__(self, rng: random.Random, text: str, absurdity: float = 0) -> None:
        self.rng, self._absurdity = rng, absurdity
        self._names = ["x"]
        self.read(text)

    def read(self, text: str) -> None:
        self._names += _NAME.findall(text)

    def value(self, schema: dict[str, Any]) -> Any:
        rng = self.rng
        if "properties" in schema:
            return {
                name: rng.choice(_ABSURD) if rng.random() < self._absurdity else self.value(field)
                for name, field in schema["properties"].items()
                if name in schema.get("required", ()) or rng.random() < 0.5
            }
        if "anyOf" in schema:
            return self.value(rng.choice(schema["anyOf"]))
        if "enum" in schema:
            return rng.choice(schema["enum"])
        match schema.get("type"):
            case "array":
                return [self.value(schema.get("items", {})) for _ in range(rng.choice((1, 1, 2, 3)))]
            case "object":
                values = schema.get("additionalProperties")
                return {rng.choice(self._names): self.value(values if isinstance(values, dict) else {})}
            case "integer" | "number":
                return min(schema.get("maximum", 10**9), schema.get("minimum", 1) + int(rng.expovariate(0.1)))
            case "boolean":
                return rng.random() < 0.5
            case "null":
                return None
        return rng.choice(self._names)
