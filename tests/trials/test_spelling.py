"""A call that is only spelt differently is the same call, whoever makes it."""

import json
import random
from typing import Literal

import pytest

from businesses import Args
from trials.play.guess import Guesser
from trials.play.spelling import tool_meant
from trials.play.tools import BadArguments, Tool, to_json


class Line(Args):
    part: str
    bins: list[int] = []  # noqa: RUF012
    size: Literal["small", "large"] = "small"


def order(
    world, lines: list[Line], note: str = "", days: int = 1, split: dict[str, list[int]] | None = None
) -> str:
    """Order parts."""


ORDER = Tool(order)


@pytest.mark.parametrize(
    "name",
    [
        *(
            "functions.book_service",
            "default_api:book_service",
            "functions.book_service:0",
            " book_service\n",
        ),
        *("book_service<|channel|>commentary", "assistant<|channel|>commentary to=functions.book_service"),
        *("mcp__daybook__book_service", "Book-Service", "book_service()", "[TOOL_CALLS]book_service"),
    ],
)
def test_debris_is_taken_off_a_name(name):
    assert tool_meant(name, ["book", "book_service"]) == "book_service"


@pytest.mark.parametrize(
    "name", ["book_servic", "cancel book_service", "book book_service", 'book{"a": 1}', ""]
)
def test_another_name_is_not_guessed_at(name):
    assert tool_meant(name, ["book", "book_service"]) == name


def test_json_in_strings_at_any_depth_and_needless_nulls_change_nothing():
    rng = random.Random(0)

    def respelt(value):
        if isinstance(value, dict):
            value = {key: respelt(item) for key, item in value.items()}
            value = ({"bins": None, "size": None} if "part" in value else {}) | value
        elif isinstance(value, list):
            value = [respelt(item) for item in value]
        return json.dumps(value) if isinstance(value, dict | list) and rng.random() < 0.5 else value

    for _ in range(200):
        meant = Guesser(rng, "Ann P-1").value(ORDER.schema)
        assert ORDER.understand(json.dumps(respelt(meant)))[1] == ORDER.validate(to_json(meant))


def test_text_stays_text_and_null_is_kept_where_it_means_something():
    given = {"lines": "[{'part': '[1]'}]", "note": '{"a": 1}', "days": "null", "split": None}

    recorded, _, respelt = ORDER.understand(json.dumps({"arguments": given}))

    assert (json.loads(recorded), respelt) == (
        {"lines": [{"part": "[1]"}], "note": '{"a": 1}', "split": None},
        True,
    )


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"lines": None}, "lines"),
        ({"lines": "[oops"}, "lines"),
        ({"lines": [], "dayz": None}, "dayz"),
        ({"lines": '[{"part": "P", "bins": [1e99]}]'}, "not a usable number"),
        ({"lines": "[" * 5000 + "]" * 5000}, "lines"),
    ],
)
def test_a_real_slip_is_still_refused(given, told):
    with pytest.raises(BadArguments, match=told):
        ORDER.understand(json.dumps(given))
