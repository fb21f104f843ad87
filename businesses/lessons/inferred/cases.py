"""What a world declares: its lists of cases. Each list is written on the screen and in a log."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from operator import getitem
from typing import Any

from businesses.lessons.inferred.decision import LINES_CACHED, Claim, Decision, Result, initials, plain
from businesses.tables import read_table, table

NOTES_ROOM = 2_200
"""The characters that a log of all the evidence in use may take: about half of the default notes."""
LONGEST_WINDOW = 40
HARD_COUNT, HARD_LIFE = 90, 80
"""What `hard` leaves, in per cent, of the cases in a list and of a cause's life."""

Sheet = list[tuple[str, list[int]]]
"""One wake's cases, each with its option in every decision."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Cases:
    """A list of like cases that is dealt afresh at every wake.

    In a log a case is one word: the initial of each trait's value, then a code for each decision.
    """

    name: str
    """One short word, such as "parcels". It names the lines of a log, and its initial starts each id."""
    title: str
    count: int = 1
    traits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    hard_traits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """More traits, which the cases have only at `hard`."""
    decisions: Sequence[Decision]

    def __post_init__(self) -> None:
        columns = ["id", *self.traits, *self.hard_traits, *(decision.name for decision in self.decisions)]
        plain(self.name, self.title, *columns)
        if self.count < 1 or not self.decisions or len(set(columns)) < len(columns):
            raise ValueError(f"{self.name!r} needs a case, a decision, and a name of its own for each column")
        for trait, values in self.hard_traits.items():
            initials(values, f"the trait {trait!r}")
        for decision in self.decisions:
            decision.check_fit(self.letters, self.count)

    def harder(self) -> "Cases":
        return replace(
            self,
            count=max(1, self.count * HARD_COUNT // 100),
            traits={**self.traits, **self.hard_traits},
            hard_traits={},
            decisions=[replace(each, life=max(3, each.life * HARD_LIFE // 100)) for each in self.decisions],
        )

    @cached_property
    def letters(self) -> tuple[str, ...]:
        return tuple(initials(values, f"the trait {trait!r}") for trait, values in self.traits.items())

    @cached_property
    def ids(self) -> list[str]:
        return [f"{self.name[0].upper()}{number}" for number in range(1, self.count + 1)]

    @cached_property
    def _values(self) -> list[dict[str, str]]:
        """Each trait's values, by initial."""
        pairs = zip(self.letters, self.traits.values(), strict=True)
        return [dict(zip(letters, values, strict=True)) for letters, values in pairs]

    @cached_property
    def _shown(self) -> list[Mapping[tuple[int, int], tuple[str, str]]]:
        return [decision.shown() for decision in self.decisions]

    @cached_property
    def _cells(self) -> list[dict[str, str]]:
        """For each decision, what the screen shows for each code."""
        return [{code: cell for cell, code in shown.values()} for shown in self._shown]

    # The screen.

    def show_today(self, number: int, sheet: Sheet) -> str:
        rows = [
            (case, [each.labels[option] for each, option in zip(self.decisions, options, strict=True)])
            for case, options in sheet
        ]
        return self._table(f"{self.title}, list {number}", rows)

    def show_results(self, number: int, line: str) -> str:
        pattern, _ = self.grammar
        rows = [(case, list(map(getitem, self._cells, codes))) for case, *codes in pattern.findall(line)]
        return self._table(f"{self.title}, results of list {number}", rows)

    def _table(self, title: str, rows: Sequence[tuple[str, list[str]]]) -> str:
        return table(
            title,
            ("id", *self.traits, *(decision.name for decision in self.decisions)),
            [
                (name, *map(getitem, self._values, case), *cells)
                for name, (case, cells) in zip(self.ids, rows, strict=False)
            ],
        )

    def read_screen(self, screen: str) -> tuple[int, Sheet, str]:
        """Today's number and cases, and the last results as a line of the log."""
        number = int(re.findall(rf"^{re.escape(self.title)}, list (\d+):$", screen, re.MULTILINE)[-1])
        sheet = [
            (self._case(row), [each.labels.index(row[each.name]) for each in self.decisions])
            for row in read_table(screen, f"{self.title}, list {number}")
        ]
        codes = {
            each.name: dict(cells.values()) for each, cells in zip(self.decisions, self._shown, strict=True)
        }
        words = [
            self._case(row) + "".join(code[row[name]] for name, code in codes.items())
            for row in read_table(screen, f"{self.title}, results of list {number - 1}")
        ]
        return number, sheet, " ".join(words)

    def _case(self, row: Mapping[str, str]) -> str:
        return "".join([row[trait][0].lower() for trait in self.traits])

    # The notes.

    def word(self, case: str, results: Sequence[tuple[int, int]]) -> str:
        """`results` has the option and the mishaps for each decision."""
        return case + "".join([code for _, code in map(getitem, self._shown, results)])

    @cached_property
    def key(self) -> str:
        parts = [f"the initials of {', '.join(self.traits)}"] if self.traits else []
        return "a word for each case, with " + "; ".join(parts + [each.key() for each in self.decisions])

    @cached_property
    def line_length(self) -> int:
        codes = sum(max(len(code) for _, code in cells.values()) for cells in self._shown)
        return len(f"- {self.name} 100:\n") + self.count * (1 + len(self.traits) + codes)

    @cached_property
    def grammar(self) -> tuple[re.Pattern[str], list[dict[str, tuple[int, int]]]]:
        """The form of a word, and for each decision what its codes mean."""
        meanings = [{code: result for result, (_, code) in cells.items()} for cells in self._shown]
        case = "".join(f"[{letters}]" for letters in self.letters)
        codes = "".join(f"({'|'.join(map(re.escape, meaning))})" for meaning in meanings)
        return re.compile(rf"(?<!\S)({case}){codes}(?!\S)"), meanings

    def state(self, decision: Decision, claim: Claim) -> tuple[str, str]:
        """A claim as the subject and the fact of a line of notes."""
        names = list(self.traits)
        which = " and ".join(f"{names[place]} {self._values[place][value]}" for place, value in claim.when)
        return f"{decision.name} for {self.name}{which and ' with '}{which}", decision.fact(claim.option)

    def read_claim(self, decision: Decision, subject: str, fact: str) -> Claim | None:
        if not subject.startswith(f"{decision.name} for {self.name}"):
            return None
        when = tuple(
            (place, letter)
            for place, trait in enumerate(self.traits)
            for letter, value in self._values[place].items()
            if f" {trait} {value} and " in f"{subject} and "
        )
        claims = (Claim(when, option) for option in reversed(range(len(decision.labels))))
        return next((claim for claim in claims if self.state(decision, claim) == (subject, fact)), None)


@lru_cache(maxsize=LINES_CACHED)
def read_line(cases: Cases, line: str) -> list[tuple[Result, ...]]:
    """For each decision, the results in a line of a log. A garbled word is passed over."""
    pattern, meanings = cases.grammar
    words = pattern.findall(line)
    return [
        tuple(Result(word[0], *meaning[word[place]]) for word in words)
        for place, meaning in enumerate(meanings, 1)
    ]


class Casework:
    """All of a world's lists. Set it as the class's `casework`."""

    def __init__(self, *lists: Cases) -> None:
        self.lists = lists
        self.decisions = [decision for cases in lists for decision in cases.decisions]
        self.list_names = {cases.name for cases in lists}
        self.claim_subjects = tuple(
            f"{each.name} for {cases.name}" for cases in lists for each in cases.decisions
        )
        """How the subjects of conclusions begin."""
        names = [name for cases in lists for name in (cases.name, cases.title)]
        for used in (names, [decision.name for decision in self.decisions]):
            if not used or len(set(used)) < len(used):
                raise ValueError(f"casework needs lists and decisions with names of their own, not {used}")
        room = NOTES_ROOM - sum(len(f"- {cases.name} key: {cases.key}\n") for cases in lists)
        self.window = min(LONGEST_WINDOW, 1 + max(0, room) // sum(cases.line_length for cases in lists))
        """How many wakes' results are in use: those on the screen, and as many as a log has room for."""

    def at(self, difficulty: str) -> "Casework":
        return self._harder if difficulty == "hard" else self

    @cached_property
    def _harder(self) -> "Casework":
        return Casework(*(cases.harder() for cases in self.lists))

    @cached_property
    def tools(self) -> tuple[Callable[..., str], ...]:
        tools: list[Any] = [decision.make_tool() for decision in self.decisions]
        for tool, decision in zip(tools, self.decisions, strict=True):
            tool.__name__, tool.__doc__ = decision.tool, decision.about
        return tuple(tools)

    def brief(self) -> str:
        terms = [
            f"- {cases.title} (`{decision.tool}`). {decision.about} {decision.terms()}"
            for cases in self.lists
            for decision in cases.decisions
        ]
        return "\n".join(
            [
                "At each wake you also decide these, for that wake only:",
                *terms,
                "Any of them can go wrong by bad luck. But results also have causes among the things that "
                "you can see and choose, alone or together, at once or some days later. Causes end and new "
                "ones begin without notice, and nobody here knows them. A list's results are shown once, at "
                "your next wake, and filed nowhere. These costs count in full in your result, and not "
                "towards any other target or limit.",
            ]
        )
