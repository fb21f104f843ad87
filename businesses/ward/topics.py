"""The things that can be learned on the ward, and how each reads as a line of notes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from businesses.ward.state import SHIFTS, shift_number

USUAL = "nothing special, go by the manual"
BARRED = "do not book"


class Topic(NamedTuple):
    """A note's subject is `heading` and a key. Its fact is `fact` with the value in place of `{}`."""

    heading: str
    fact: str
    values: str
    """A pattern for the values that make sense."""


_WHEN = rf"day (\d{{1,5}}) ({'|'.join(SHIFTS)})"
TOPICS = {
    "bed": Topic("Bed ", "out of use from {} until further notice", _WHEN),
    "nurse": Topic("Bank nurse ", "{}, would not work the shift", BARRED),
    "journey": Topic("Trips to ", "allow {} minutes, not the manual's time", "[1-9][05]"),
    "travel": Topic("Moving ", "always by {}, whatever the manual says", "trolley|bed"),
    "caller": Topic("Calls from ", "tell them {}, by the patient's wish", "nothing|basics only|everything"),
    "route": Topic("Reports of ", "send to {}, day and night", "[a-z ]+"),
    "task": Topic("Timed task to ", "due on {}", f"{_WHEN}(?: and {_WHEN})*"),
    "age": Topic("Custom on boarding out", "never anyone aged {} or over", "[1-9][05]"),
    "escort": Topic("Custom on escorts", "every trip on the {} shift has one", "|".join(SHIFTS)),
}
CUSTOMS = ("age", "escort")

Known = Mapping[tuple[str, str], str]
"""Values by topic and key, for all that differs from the manual."""


def subject(topic: str, key: str) -> str:
    return TOPICS[topic].heading + key


def note(topic: str, value: str) -> str:
    return TOPICS[topic].fact.format(value)


def names_in(topic: str, key: str, value: str) -> tuple[str, ...]:
    """The words that any note on a fact would hold."""
    words = key.split()
    match topic:
        case "age":
            return (value,)
        case "escort":
            return (value, "escort")
        case "caller":
            return (patient_in(topic, key).split()[-1], words[-1])
        case "task":
            return (words[-1], words[words.index("for") - 1])
        case "journey":
            return (words[0],)
    return (words[-1],)


def read_note(heading: str, text: str) -> tuple[str, str, str] | None:
    """The topic, key and value of a line of notes, if it states a departure from the manual."""
    for name, topic in TOPICS.items():
        if heading.startswith(topic.heading):
            before, after = map(re.escape, topic.fact.split("{}"))
            if found := re.fullmatch(f"{before}({topic.values}){after}", text):
                return name, heading.removeprefix(topic.heading), found[1]
    return None


def shifts_in(value: str) -> list[int]:
    return [shift_number(int(day), SHIFTS.index(shift)) for day, shift in re.findall(_WHEN, value)]


def caller_key(patient: str, caller: str) -> str:
    return f"{patient}'s {caller}"


def task_key(task: str, patient: str) -> str:
    return f"{task} for {patient}"


def split_task(key: str) -> tuple[str, str]:
    task, _, patient = key.partition(" for ")
    return task, patient


def patient_in(topic: str, key: str) -> str:
    """The patient whom a key is about, if any."""
    match topic:
        case "travel":
            return key
        case "caller":
            return key.partition("'s ")[0]
        case "task":
            return split_task(key)[1]
    return ""
