"""The results file of the standard suite: one agent with one strategy, small enough to go with a paper."""

import json
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from ledger.files import LedgerError
from reports.measures.statistics import Estimate, estimate
from reports.reading.results import Bill, Result
from reports.reading.suite import SUITES, VERSION, Suite

FORMAT = 1
MAX_BYTES = 1_000_000
SCRIPTED = Path(__file__).with_name("scripted")
"""The scripted players' results, in a folder for each suite."""
_PLACES = 6


class BadResults(LedgerError):
    """A results file cannot be made or used. The message says why."""


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An agent or a strategy. `source` is a hash of its code, and `bill` is for the whole suite."""

    label: str
    name: str
    options: dict[str, Any]
    source: str
    bill: Bill


class Played(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    business: str
    seed: int
    outcome: float
    idle_outcome: float
    expert_outcome: float

    @property
    def score(self) -> float:
        return (self.outcome - self.idle_outcome) / (self.expert_outcome - self.idle_outcome)


class SuiteResults(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`score` is the suite's figure. `cautions` are what a reader of it should be told.

    `checksum` shows that the file was not edited by mistake. It is no signature: the ledger is the proof.
    """

    format: int
    suite: str
    daybook_version: str
    score: Estimate
    agent: Part
    memory: Part
    served_models: list[str]
    cautions: list[str]
    trials: list[Played]
    checksum: str = ""

    @property
    def player(self) -> str:
        return f"{self.agent.label}/{self.memory.label}"

    def as_results(self) -> list[Result]:
        """The trials as a ledger would give them, but for their costs."""
        agent, memory, worlds = self.agent.label, self.memory.label, SUITES[self.suite].worlds
        return [
            Result(
                arm=f"{trial.business}/{self.player}",
                agent=agent,
                memory=memory,
                business_version=worlds[trial.business].version,
                settings=worlds[trial.business].settings,
                status="finished",
                score=trial.score,
                **msgspec.structs.asdict(trial),
            )
            for trial in self.trials
        ]


def seed_scores(trials: list[Played]) -> list[float]:
    """For each seed in order, the mean of its worlds' scores."""
    seeds = sorted({trial.seed for trial in trials})
    return [fmean(trial.score for trial in trials if trial.seed == seed) for seed in seeds]


def figure(trials: list[Played]) -> Estimate:
    found = estimate(seed_scores(trials))
    ends = (None if end is None else round(end, _PLACES) for end in (found.mean, found.low, found.high))
    return Estimate(found.seeds, *ends)


def sealed(results: SuiteResults) -> SuiteResults:
    """The checksum is of the values, so it outlasts a change of layout or line endings."""
    values = msgspec.to_builtins(msgspec.structs.replace(results, checksum=""))
    # Some JSON tools write 1.0 as 1.
    plain = json.loads(json.dumps(values), parse_int=float)
    return msgspec.structs.replace(
        results, checksum=sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
    )


def write(results: SuiteResults, path: Path) -> None:
    """A line for each field, and for each trial."""
    fields = msgspec.to_builtins(sealed(results))
    trials = ",\n".join(f"    {json.dumps(trial)}" for trial in fields.pop("trials"))
    lines = "".join(f'  "{name}": {json.dumps(value)},\n' for name, value in fields.items())
    draft = path.with_name(f".{path.name}")
    draft.write_text(f'{{\n{lines}  "trials": [\n{trials}\n  ]\n}}\n')
    draft.replace(path)


def read(path: Path) -> SuiteResults:
    fields = _fields(path)
    if not (isinstance(fields, dict) and {"format", "suite"} <= fields.keys()):
        raise BadResults(f"{path} is not a results file of `daybook suite`.")
    if fields["format"] != FORMAT or str(fields["suite"]) not in SUITES:
        raise BadResults(
            f"{path} is of the suite {str(fields['suite'])[:40]!r}, in format {str(fields['format'])[:9]}. "
            f"This Daybook has version {VERSION} of the suite, and reads format {FORMAT}."
        )
    try:
        results = msgspec.convert(fields, SuiteResults)
        unedited = results.checksum == sealed(results).checksum
    except (ValueError, OverflowError) as error:
        raise BadResults(f"{path} has been edited or damaged: {error}.") from None
    if not unedited:
        raise BadResults(
            f"{path} has been edited: its checksum does not fit. Repeat its `daybook suite` command, which "
            "writes it again from the ledger at no cost."
        )
    require_whole(SUITES[results.suite], results.trials, path)
    if abs((figure(results.trials).mean or 0) - (results.score.mean or 0)) > 2 * 10**-_PLACES:
        raise BadResults(f"{path} has been edited: its score is not that of its trials.")
    return results


def _fields(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadResults(f"{path} is not a results file: it is over {MAX_BYTES:,} bytes.")
        return json.loads(path.read_bytes(), parse_constant=str)
    except OSError as error:
        raise BadResults(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise BadResults(f"{path} is not valid JSON: {error}.") from None


def require_whole(suite: Suite, trials: list[Played], where: object) -> None:
    due = sorted((business, seed) for business in suite.worlds for seed in suite.seeds)
    if sorted((trial.business, trial.seed) for trial in trials) != due:
        raise BadResults(f"{where} does not have exactly the {len(due)} trials of {suite.name}.")
    if not all(-1e16 < t.idle_outcome < t.expert_outcome < 1e16 > abs(t.outcome) for t in trials):
        raise BadResults(f"{where} has a trial that cannot be scored.")


def scripted_results(suite: str) -> list[SuiteResults]:
    return [read(path) for path in sorted((SCRIPTED / suite).glob("*.json"))]
