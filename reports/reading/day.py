"""One day of one trial: what the agent saw and did, how its notes changed, and what that cost."""

import difflib
import json
from decimal import Decimal
from typing import NamedTuple

from ledger.connection import Connection


class Call(NamedTuple):
    turn: int | None
    tool: str
    args: str
    result: str
    ok: bool
    as_sent: str | None

    def as_text(self) -> str:
        recovered = f"\nRecovered from: {self.as_sent}" if self.as_sent else ""
        return f"> {self.tool} {self.args}{recovered}\n{self.result}"


class Remark(NamedTuple):
    """What Daybook added before a model's turn, and what the model said in it."""

    turn: int
    prompt: str | None
    text: str | None


class Choice(NamedTuple):
    """A decision on one case. `cost` is in expected value, against the expert on the same evidence."""

    decision: str
    case: str
    option: str
    expert_option: str
    cost: Decimal
    best: bool
    cause: str | None
    """The live cause that bore on the case, which the agent was not shown."""

    def as_text(self) -> str:
        return f"{self.decision} {self.case}: {self.option} (expert: {self.expert_option}), cost {self.cost}"


class WakeRecord(NamedTuple):
    trial_id: str
    wake: int
    day: int
    ended_by: str
    brief: str
    notes_shown: str
    situation: str
    calls: list[Call]
    remarks: list[Remark]
    notes_diff: list[str]
    regret: Decimal | None
    expert_calls: list[str]
    choices: list[Choice]


_CHOICES = """
WITH began AS MATERIALIZED (
    SELECT data::VARCHAR AS data FROM events WHERE trial_id = $1 AND kind = 'cause_began'
)
SELECT decision, case_id, option, expert_option, expert - made, made = best,
    coalesce(data ->> 'truth', lesson)
FROM choices LEFT JOIN began ON lesson = (data ->> 'lesson')
WHERE trial_id = $1 AND wake = $2 ORDER BY choices.rowid
"""


def days_of(ledger: Connection, trial_id: str) -> list[int]:
    query = "SELECT DISTINCT day FROM wakes WHERE trial_id = ? ORDER BY day"
    return [day for (day,) in ledger.execute(query, [trial_id]).fetchall()]


def read_day(ledger: Connection, trial_id: str, day: int) -> list[WakeRecord]:
    query = """
        SELECT wake, ended_by, text, notes_shown, situation, regret, expert_actions
        FROM wakes JOIN texts ON text_id = brief_id LEFT JOIN regret USING (trial_id, wake, day)
        WHERE trial_id = ? AND day = ? ORDER BY wake
    """
    found = []
    for wake, ended_by, brief, shown, situation, regret, expert in ledger.execute(
        query, [trial_id, day]
    ).fetchall():
        key, where = [trial_id, wake], "WHERE trial_id = ? AND wake = ?"
        calls = ledger.execute(
            f"SELECT turn, tool, args, result, ok, as_sent FROM actions {where} ORDER BY seq", key
        ).fetchall()
        # A first wake that was given up has left turns of the same numbers before these.
        said = ledger.execute(
            f"""SELECT DISTINCT ON (turn) turn, prompt, text FROM model_calls {where} AND error IS NULL
                AND turn <= (SELECT arg_max(turn, rowid) FROM model_calls {where})
                ORDER BY turn, rowid DESC""",
            key * 2,
        )
        remarks = [Remark(*row) for row in said.fetchall()]
        before, after = (
            ledger.execute(f"SELECT any_value(text) FROM notes {where}", [trial_id, number]).fetchall()[0][0]
            for number in (wake - 1, wake)
        )
        old = (shown if before is None else before).splitlines()
        diff = list(difflib.unified_diff(old, after.splitlines(), lineterm="", n=1))[2:]
        advice = [
            f"{call['tool']} {json.dumps(call['args'], ensure_ascii=False)}"
            for call in json.loads(expert or "[]")
        ]
        seen = (trial_id, wake, day, ended_by, brief, shown, situation)
        choices = [Choice(*row) for row in ledger.execute(_CHOICES, key).fetchall()]
        found.append(WakeRecord(*seen, [Call(*row) for row in calls], remarks, diff, regret, advice, choices))
    return found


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
        "Change to the notes": "\n".join(wake.notes_diff) or "(none)",
        f"Regret: {wake.regret}. The expert would have called": "\n".join(wake.expert_calls),
        "Choices that were not the expert's": "\n".join(
            choice.as_text() for choice in wake.choices if choice.option != choice.expert_option
        ),
    }
    title = f"# {wake.trial_id}, day {wake.day}, wake {wake.wake}, ended by {wake.ended_by}"
    return "\n\n".join([title, *(f"## {name}\n\n{text}" for name, text in sections.items() if text)])
