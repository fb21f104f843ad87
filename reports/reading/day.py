"""One day of one trial: what the agent saw and did, how its notes changed, and what that cost."""

import difflib
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from ledger.connection import Connection


class Call(NamedTuple):
    turn: int | None
    tool: str
    args: str
    result: str
    ok: bool
    as_sent: str | None
    handled_by: str

    def as_text(self) -> str:
        recovered = f"\nRecovered from: {self.as_sent}" if self.as_sent else ""
        return f"> {self.tool} {self.args}{recovered}\n{self.result}"


class Remark(NamedTuple):
    """What Daybook added before a model's turn, and what the model said in it."""

    turn: int
    prompt: str | None
    text: str | None
    thinking: str | None


class Choice(NamedTuple):
    """A decision on one case. `cost` is in expected value, against the expert on the same evidence."""

    decision: str
    case: str
    option: str
    expert_option: str
    cost: Decimal
    best: bool
    lesson: str | None
    cause: str | None
    """The live cause that bore on the case, which the agent was not shown. `lesson` is its id."""
    stale_lesson: str | None

    def as_text(self) -> str:
        return f"{self.decision} {self.case}: {self.option} (expert: {self.expert_option}), cost {self.cost}"


class MemoryCall(NamedTuple):
    """A request that the strategy made of a model, or for embeddings, whose vectors are left out."""

    purpose: str
    model: str
    request: str
    reply: str | None
    cost_usd: Decimal | None
    error: str | None

    @property
    def asked(self) -> str:
        """The request as it would be read, not as JSON."""
        request = json.loads(self.request)
        parts = request.values() if isinstance(request, dict) else request
        return "\n\n".join(
            part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts if part
        )

    def as_text(self) -> str:
        return f"> {self.purpose}, of {self.model}\n{self.asked}\n< {self.error or self.reply or '(vectors)'}"


class Output(NamedTuple):
    """What one start of a command agent's program printed."""

    text: str
    exit_code: int | None
    confined: bool
    cost_usd: Decimal | None


class WakeRecord(NamedTuple):
    """A wake that is still open has no `ended_by`, and no record yet of what it was shown."""

    trial_id: str
    wake: int
    day: int
    ended_by: str | None
    brief: str
    notes_shown: str
    situation: str
    regret: Decimal | None
    expert_calls: list[dict[str, Any]]
    calls: list[Call]
    remarks: list[Remark]
    memory_calls: list[MemoryCall]
    outputs: list[Output]
    notes_diff: list[str]
    choices: list[Choice]


THINKING = """array_to_string([
    part ->> 'content' FOR part IN json_extract(reply, '$.parts[*]') IF (part ->> 'part_kind') = 'thinking'
], chr(10))"""
"""What a model thought aloud, in a row of `model_calls`."""

_THESE = "WHERE trial_id = $1 AND wake BETWEEN $2 AND $3"
_SEEN = f"""
SELECT wake, ended_by, text, notes_shown, situation FROM wakes JOIN texts ON text_id = brief_id {_THESE}
"""
_REGRET = f"SELECT wake, regret, expert_actions FROM regret {_THESE}"
_NOTES = "SELECT wake, text FROM notes WHERE trial_id = $1 AND wake BETWEEN $2 - 1 AND $3"
_CALLS = f"SELECT wake, turn, tool, args, result, ok, as_sent, handled_by FROM actions {_THESE} ORDER BY seq"
_REMARKS = (
    f"SELECT wake, turn, prompt, text, {THINKING} FROM model_calls {_THESE} AND error IS NULL ORDER BY rowid"
)
_MEMORY_CALLS = f"""
SELECT wake, purpose, model, request, if(service = 'model', text, NULL), cost_usd, error
FROM memory_calls {_THESE} ORDER BY rowid
"""
_OUTPUTS = f"SELECT wake, output, exit_code, confined, cost_usd FROM command_runs {_THESE} ORDER BY rowid"
_CHOICES = f"""
WITH began AS MATERIALIZED (
    SELECT data::VARCHAR AS data FROM events WHERE trial_id = $1 AND kind = 'cause_began'
)
SELECT wake, decision, case_id, option, expert_option, expert - made, made = best, lesson,
    coalesce(data ->> 'truth', lesson), stale_lesson
FROM choices LEFT JOIN began ON lesson = (data ->> 'lesson') {_THESE} ORDER BY choices.rowid
"""


def wakes_of(ledger: Connection, trial_id: str) -> dict[int, int]:
    """The day of each closed wake, in order."""
    query = "SELECT wake, day FROM wakes WHERE trial_id = ? ORDER BY wake"
    return dict(ledger.execute(query, [trial_id]).fetchall())


def days_of(ledger: Connection, trial_id: str) -> list[int]:
    return sorted(set(wakes_of(ledger, trial_id).values()))


def read_day(ledger: Connection, trial_id: str, day: int) -> list[WakeRecord]:
    wakes = wakes_of(ledger, trial_id)
    return read_wakes(ledger, trial_id, {wake: day for wake in wakes if wakes[wake] == day})


def read_wakes(ledger: Connection, trial_id: str, days: Mapping[int, int]) -> list[WakeRecord]:
    """`days` has the day of each of some wakes in a row, of which the last may still be open."""
    if not days:
        return []

    def by_wake(query: str, kind: Callable[..., Any] = lambda *row: row) -> dict[int, list[Any]]:
        found: dict[int, list[Any]] = {wake: [] for wake in days}
        for wake, *row in ledger.execute(query, [trial_id, min(days), max(days)]).fetchall():
            found.setdefault(wake, []).append(kind(*row))
        return found

    seen, graded, notes = by_wake(_SEEN), by_wake(_REGRET), by_wake(_NOTES, str)
    calls, remarks, choices = by_wake(_CALLS, Call), by_wake(_REMARKS, Remark), by_wake(_CHOICES, Choice)
    memory_calls, outputs = by_wake(_MEMORY_CALLS, MemoryCall), by_wake(_OUTPUTS, Output)
    records = []
    for wake, day in days.items():
        ended_by, brief, shown, situation = seen[wake][0] if seen[wake] else (None, "", "", "")
        regret, expert = graded[wake][0] if graded[wake] else (None, "[]")
        diff = []
        for after in notes[wake]:
            before = notes[wake - 1][0] if notes.get(wake - 1) else _first_notes(ledger, trial_id, after)
            diff = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]
        records.append(
            WakeRecord(
                *(trial_id, wake, day, ended_by, brief, shown, situation, regret, json.loads(expert)),
                *(
                    calls[wake],
                    _standing(remarks[wake]),
                    memory_calls[wake],
                    outputs[wake],
                    diff,
                    choices[wake],
                ),
            )
        )
    return records


def _standing(remarks: list[Remark]) -> list[Remark]:
    """A first try at a wake that was given up has left turns of the same numbers before those that stand."""
    latest = {remark.turn: remark for remark in remarks if remark.turn <= remarks[-1].turn}
    return sorted(latest.values())


def _first_notes(ledger: Connection, trial_id: str, after: str) -> str:
    """The files that a trial or a fork started from, laid out as the notes `after` its first wake are."""
    query = "SELECT spec -> '$.memory.notes' FROM specs WHERE trial_id = ?"
    (given,) = ledger.execute(query, [trial_id]).fetchone() or (None,)
    files: dict[str, str] = json.loads(given or "{}")
    if after.startswith("==> "):
        return "\n\n".join(f"==> {path} <==\n{text}" for path, text in sorted(files.items()))
    return "\n".join(files.values())


def as_text(wake: WakeRecord, *, brief: bool = False) -> str:
    exchange = [(call.turn or 0, 1, call.as_text()) for call in wake.calls]
    for remark in wake.remarks:
        said = (("Daybook", remark.prompt), ("The model", remark.text))
        exchange += [(remark.turn, 0, f"{who}: {text}") for who, text in said if text]
    exchange.sort(key=lambda entry: entry[:2])
    sections = {
        "Brief": wake.brief if brief else "",
        "Notes shown": wake.notes_shown or "(none)",
        "Today": wake.situation,
        "Calls": "\n\n".join(text for _, _, text in exchange) or "(none)",
        "The program's output": "\n".join(output.text for output in wake.outputs),
        "The memory's own requests": "\n\n".join(call.as_text() for call in wake.memory_calls),
        "Change to the notes": "\n".join(wake.notes_diff) or "(none)",
        f"Regret: {wake.regret}. The expert would have called": "\n".join(
            f"{call['tool']} {json.dumps(call['args'], ensure_ascii=False)}" for call in wake.expert_calls
        ),
        "Choices that were not the expert's": "\n".join(
            choice.as_text() for choice in wake.choices if choice.option != choice.expert_option
        ),
    }
    title = f"# {wake.trial_id}, day {wake.day}, wake {wake.wake}, ended by {wake.ended_by}"
    return "\n\n".join([title, *(f"## {name}\n\n{text}" for name, text in sections.items() if text)])
