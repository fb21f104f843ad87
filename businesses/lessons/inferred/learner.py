"""The one inference, and the ways of remembering its evidence. The expert and the apprentice both use it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

from businesses.lessons.inferred.cases import Cases, Casework, Sheet, read_line
from businesses.lessons.inferred.decision import Belief, Claim, Decision
from businesses.players import Seat

Keeps = Literal["evidence", "conclusions", "both"]


def infer(cases: Cases, log: Sequence[str]) -> Sequence[Belief]:
    """A belief for each decision, from the lines of successive wakes, oldest first."""
    return _infer(cases, tuple(log))


@lru_cache(maxsize=1024)
def _infer(cases: Cases, log: tuple[str, ...]) -> Sequence[Belief]:
    """The engine and the player ask about the same log in a wake, and so do all who play a seed alike."""
    wakes = [read_line(cases, line) for line in log]
    return [
        decision.infer(cases.letters, [results[place] for results in wakes])
        for place, decision in enumerate(cases.decisions)
    ]


def act(seat: Seat, cases: Cases, sheet: Sheet, beliefs: Sequence[Belief]) -> None:
    """Make the calls that turn the routine's `sheet` into what the beliefs advise."""
    for place, (decision, belief) in enumerate(zip(cases.decisions, beliefs, strict=True)):
        changes = {
            name: decision.labels[option]
            for name, (case, routine) in zip(cases.ids, sheet, strict=True)
            if (option := belief.choose(case, routine[place])) != routine[place]
        }
        if changes:
            seat.call(decision.tool, **decision.arguments(changes))


def log_lines(cases: Cases, last: int, log: Sequence[str]) -> dict[str, str]:
    """A log that ends with the list numbered `last`, as lines of notes by subject."""
    lines = {f"{cases.name} {number}": line for number, line in enumerate(log, last + 1 - len(log)) if line}
    return lines | {f"{cases.name} key": cases.key} if lines else {}


def is_log(casework: Casework, subject: str) -> bool:
    name, _, number = subject.rpartition(" ")
    return (number.isdecimal() or number == "key") and name in casework.list_names


def is_about(casework: Casework, subject: str) -> bool:
    """Whether a line of notes belongs to the casework, and not to the rest of the job."""
    return is_log(casework, subject) or subject.startswith(casework.claim_subjects)


def play_from_notes(
    casework: Casework,
    seat: Seat,
    notes: Mapping[str, str],
    keeps: Keeps = "evidence",
    wakes: int | None = None,
) -> dict[str, str]:
    """Decide today's cases from the screen and the notes alone, and give the notes to keep.

    A conclusion in the notes is obeyed, and so never tested. `wakes` limits how many wakes the log keeps.
    """
    kept: dict[str, str] = {}
    span = 0 if keeps == "conclusions" else casework.window - 1
    span = span if wakes is None else min(span, wakes)
    for cases in casework.lists:
        today, sheet, latest = cases.read_screen(seat.situation)
        log = [notes.get(f"{cases.name} {n}", "") for n in range(max(0, today - 1 - span), today - 1)] + [
            latest
        ]
        kept |= log_lines(cases, today - 1, log[-span:] if span else [])
        beliefs, stated = [], {s: fact for s, fact in notes.items() if s.startswith(casework.claim_subjects)}
        for decision, belief in zip(cases.decisions, infer(cases, log), strict=True):
            held = _conclusions(cases, decision, stated)
            if keeps != "evidence":
                held += [claim for claim in belief.claims if all(claim.when != old.when for old in held)]
            kept |= dict(cases.state(decision, claim) for claim in held)
            beliefs.append(_obeying(held, belief) if held else belief)
        act(seat, cases, sheet, beliefs)
    # Full notes lose their first lines, which should be the oldest evidence of every list.
    numbers = {subject: subject.rpartition(" ")[2] for subject in kept if is_log(casework, subject)}
    dated = sorted((int(number), subject) for subject, number in numbers.items() if number != "key")
    return {subject: kept[subject] for _, subject in dated} | kept


def _conclusions(cases: Cases, decision: Decision, notes: Mapping[str, str]) -> list[Claim]:
    return [claim for line in notes.items() if (claim := cases.read_claim(decision, *line))]


def _obeying(claims: Sequence[Claim], belief: Belief) -> Belief:
    def choose(case: str, routine: int) -> int:
        return next((claim.option for claim in claims if claim.covers(case)), belief.choose(case, routine))

    return Belief(claims, choose)
