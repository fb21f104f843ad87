"""What the ledger says that a trial saw and did."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from trials.errors import BadInput, unknown
from trials.play.ledger_rows import CHOICE_AMOUNTS
from trials.play.private_folder import Block, Contents, applied
from trials.play.spec import Moves, TrialSpec

if TYPE_CHECKING:
    from ledger.connection import Connection

TRIALS_AT_ONCE = 64
"""Few enough that neither the ledger nor much memory is held for long."""
COMPARED = {
    "postings": ("day", "account", "amount", "memo"),
    "lessons": ("day", "lesson", "kind", "truth", "step", "detail"),
    "choices": ("day", "decision", "case_id", "option", "lesson", "stale_lesson", *CHOICE_AMOUNTS),
    "checks": ("name", "passed"),
}
"""The columns that a replay must give again."""
DAILY = ("postings", "lessons", "choices")
_AMOUNTS = ("amount", *CHOICE_AMOUNTS)

Row = tuple[Any, ...]


class SeenWake(NamedTuple):
    moves: Moves
    results: list[str]
    situation: str
    brief: str
    tools: str


class Past(NamedTuple):
    """`wakes` go back to the very first, through any parent's. `rows` are the trial's own, by table."""

    spec: TrialSpec
    wakes: list[SeenWake]
    rows: dict[str, list[Row]]
    wakes_done: int
    wakes_graded: int
    outcome: int | None
    idle_outcome: int | None
    expert_outcome: int | None

    @property
    def moves(self) -> list[Moves]:
        return [wake.moves for wake in self.wakes]


def read_specs(ledger: "Connection") -> dict[str, TrialSpec]:
    query = "SELECT spec, arm FROM specs JOIN trials USING (trial_id) ORDER BY seed, repeat, trial_id"
    specs = (
        msgspec.structs.replace(msgspec.json.decode(text, type=TrialSpec), arm=arm)
        for text, arm in ledger.execute(query).fetchall()
    )
    return {spec.trial_id: spec for spec in specs}


def find_trial(known: Iterable[str], wanted: str) -> str:
    """The trial that `wanted` names, in full or by any part that only it has."""
    ids = list(known)
    found = [i for i in ids if i == wanted.casefold()] or [i for i in ids if wanted.casefold() in i]
    if len(found) != 1:
        raise BadInput(
            f"{wanted!r} fits {len(found)} trials: {', '.join(found[:10])}"
            if found
            else unknown("trial", wanted, ids)
        )
    return found[0]


def read_pasts(ledger: "Connection", specs: Mapping[str, TrialSpec], ids: Sequence[str]) -> list[Past]:
    """`specs` must have the parents of these trials too."""
    from ledger.connection import frugally

    return frugally(ledger, lambda: _read_pasts(ledger, specs, ids))


def _read_pasts(ledger: "Connection", specs: Mapping[str, TrialSpec], ids: Sequence[str]) -> list[Past]:
    lineage = set(ids)
    while parents := {parent for key in lineage if (parent := specs[key].parent)} - lineage:
        lineage |= parents
    own = _read_wakes(ledger, sorted(lineage))

    def wakes(spec: TrialSpec) -> list[SeenWake]:
        inherited = wakes(specs[spec.parent])[: spec.first_wake - 1] if spec.parent else []
        return inherited + own[spec.trial_id]

    rows: dict[str, dict[str, list[Row]]] = {key: {table: [] for table in COMPARED} for key in ids}
    for table, columns in COMPARED.items():
        listed = ", ".join(f"{name}::VARCHAR" if name in _AMOUNTS else name for name in columns)
        query = f"SELECT trial_id, {listed} FROM {table} WHERE trial_id IN ?"
        for key, *row in ledger.execute(query, [list(ids)]).fetchall():
            rows[key][table].append(tuple(row))
    query = """
        SELECT trial_id, wakes_done, coalesce(graded, first_wake - 1), (COLUMNS('outcome$') * 100)::BIGINT
        FROM trials LEFT JOIN (
            SELECT trial_id, max(wake) AS graded FROM regret WHERE trial_id IN $ids GROUP BY ALL
        ) USING (trial_id)
        WHERE trial_id IN $ids
    """
    ends = {key: rest for key, *rest in ledger.execute(query, {"ids": list(ids)}).fetchall()}
    return [Past(specs[key], wakes(specs[key]), rows[key], *ends[key]) for key in ids]


def _read_wakes(ledger: "Connection", ids: list[str]) -> dict[str, list[SeenWake]]:
    query = """
        SELECT trial_id, wake, calls, situation, brief_id, tools_id
        FROM (FROM wakes WHERE trial_id IN $ids)
        LEFT JOIN (
            SELECT trial_id, wake, list([tool, args::VARCHAR, result] ORDER BY seq) AS calls
            FROM actions WHERE trial_id IN $ids AND handled_by = 'business' GROUP BY ALL
        ) USING (trial_id, wake)
        ORDER BY wake
    """
    rows = ledger.execute(query, {"ids": ids}).fetchall()
    wanted = list({text_id for row in rows for text_id in row[-2:]}) or [""]
    texts = dict(ledger.execute("SELECT text_id, text FROM texts WHERE text_id IN ?", [wanted]).fetchall())
    found = defaultdict(list)
    for key, wake, calls, situation, brief, tools in rows:
        moves = Moves(wake, [(tool, args) for tool, args, _ in calls or ()])
        results = [result for _, _, result in calls or ()]
        found[key].append(SeenWake(moves, results, situation, texts.get(brief, ""), texts.get(tools, "[]")))
    return found


def read_notes(ledger: "Connection", spec: TrialSpec, wake: int) -> dict[str, str]:
    """The notes' files as that wake left them, or before the trial's first wake as they were given."""
    if wake < spec.first_wake:
        return spec.memory.notes
    query = "SELECT text, files FROM notes WHERE trial_id = ? AND wake = ?"
    ((text, sizes),) = ledger.execute(query, [spec.trial_id, wake]).fetchall()
    lengths: dict[str, int] = json.loads(sizes)
    if sum(lengths.values()) == len(text):
        return dict.fromkeys(lengths, text)
    files, position = dict.fromkeys(lengths, ""), 0
    for path, length in sorted(lengths.items()):
        position += len(f"==> {path} <==\n")
        files[path] = text[position : position + length]
        position += length + len("\n\n")
    return files


def read_folder(ledger: "Connection", specs: Mapping[str, TrialSpec], trial_id: str, wake: int) -> Contents:
    """The strategy's private folder as that wake left it, or before the first wake as it was given."""
    spec = specs[trial_id]
    if wake < spec.first_wake:
        return read_folder(ledger, specs, *spec.memory.folder_from) if spec.memory.folder_from else {}
    query = "SELECT folder FROM notes WHERE trial_id = ? AND wake = ?"
    ((sizes,),) = ledger.execute(query, [trial_id, wake]).fetchall()
    if not sizes:
        return {}
    query = """
        SELECT path, block, arg_max(data, wake) FROM memory_blocks WHERE trial_id = ? AND wake <= ?
        GROUP BY ALL
    """
    blocks = map(Block._make, ledger.execute(query, [trial_id, wake]).fetchall())
    return applied(read_folder(ledger, specs, trial_id, 0), json.loads(sizes), blocks)
