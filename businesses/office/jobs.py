"""The kinds of job, as `text/jobs.toml` describes them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from businesses import read_toml
from businesses.office import rules
from businesses.office.rules import Row, Rule

PERSON_PACE = 3
"""A person is taken to need this many times a job's desk time, finding and checking included."""


@dataclass(frozen=True, eq=False)
class Job:
    key: str
    title: str
    family: str
    desk: str
    sheet: str
    minutes: int
    ask: str
    method: str
    standing: str
    deal: str
    columns: Mapping[str, Any]
    clauses: Mapping[str, Mapping[str, str]]
    values: Sequence[str] = ()

    @property
    def worth(self) -> int:
        return PERSON_PACE * self.minutes

    @property
    def is_letter(self) -> bool:
        return self.family == "writing"

    def variants(self) -> Iterator[Rule]:
        for options in product(*self.clauses.values()):
            yield dict(zip(self.clauses, options, strict=True))

    def solve(
        self, rows: Sequence[Row], rule: Rule, agreed: Mapping[str, Any] | None = None
    ) -> dict[str, str]:
        """The value due for each name, with `agreed` figures in place of the sheet's standing column."""
        if agreed:
            rows = [{**r, self.standing: agreed[r["name"]]} if r["name"] in agreed else r for r in rows]
        return {row["name"]: str(value) for row, value in getattr(rules, self.key)(rows, rule)}


JOBS = {key: Job(key, **fields) for key, fields in read_toml(__package__, "jobs.toml").items()}
BY_TITLE = {job.title: job for job in JOBS.values()}
