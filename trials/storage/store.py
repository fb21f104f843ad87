"""A run folder's working state, kept in the spool so that it commits together with the ledger's rows."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import msgspec
from msgspec import msgpack

from ledger import files as layout
from ledger.spool import Rows, Spool
from trials.play.ledger_rows import trial_row
from trials.play.spec import Moves, Progress, Snapshot, Status, TrialSpec

if TYPE_CHECKING:
    from trials.play.trial import Commit

T = TypeVar("T")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spool = Spool(folder)
        if self.spool.format < layout.FORMAT:
            from ledger.fold import fold

            fold(folder)  # Migrates, so that rows of the new format never meet a ledger of the old.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.spool.close()

    def read(self, kind: str, trial_id: str, shape: type[T], limit: int = -1) -> list[T]:
        return [msgpack.decode(value, type=shape) for value in self.spool.get(kind, trial_id, limit)]

    def keep(self, kind: str, trial_id: str, value: object, seq: int = 0) -> None:
        self.spool.put(kind, trial_id, msgpack.encode(value), seq)

    def specs(self) -> dict[str, TrialSpec]:
        """Seed by seed, across all arms."""
        found = [msgspec.json.decode(value, type=TrialSpec) for value in self.spool.every("spec").values()]
        found.sort(key=lambda spec: (spec.seed, spec.repeat, spec.trial_id))
        return {spec.trial_id: spec for spec in found}

    def spec(self, trial_id: str) -> TrialSpec | None:
        found = self.spool.get("spec", trial_id)
        return msgspec.json.decode(found[0], type=TrialSpec) if found else None

    def keep_spec(self, spec: TrialSpec) -> None:
        self.spool.put("spec", spec.trial_id, msgspec.json.encode(spec))

    def enrol(self, spec: TrialSpec, progress: Progress) -> None:
        """Add a trial, inside the caller's transaction."""
        self.keep_spec(spec)
        described = {"trial_id": spec.trial_id, "spec": msgspec.json.encode(spec).decode()}
        self.announce(spec, progress, {"specs": [described]})

    def progress(self, trial_id: str) -> Progress:
        return self.read("progress", trial_id, Progress)[0]

    def all_progress(self) -> dict[str, Progress]:
        return {
            key: msgpack.decode(value, type=Progress) for key, value in self.spool.every("progress").items()
        }

    def snapshot(self, trial_id: str) -> Snapshot | None:
        return next(iter(self.read("snapshot", trial_id, Snapshot)), None)

    def ungraded(self, trial_id: str, limit: int) -> list[Moves]:
        return self.read("moves", trial_id, Moves, limit)

    def announce(self, spec: TrialSpec, progress: Progress, rows: Rows | None = None) -> None:
        """Keep the progress and tell the ledger of it, inside the caller's transaction."""
        self.keep("progress", spec.trial_id, progress)
        self.spool.append({**(rows or {}), "trials": [trial_row(spec, progress)]})

    def set_status(self, spec: TrialSpec, status: Status, cause: str | None = None) -> Progress:
        with self.spool.transaction():
            progress = self.progress(spec.trial_id)
            progress.status, progress.cause, progress.waiting = status, cause, None
            self.announce(spec, progress)
        return progress

    def commit(self, spec: TrialSpec, commit: "Commit") -> None:
        trial_id = spec.trial_id
        with self.spool.transaction():
            for rows in commit.rows:
                self.spool.append(rows)
            for moves in commit.moves:
                self.keep("moves", trial_id, moves, moves.wake)
            self.announce(spec, commit.progress)
            self.spool.drop("journal", trial_id)
            if commit.progress.status == "finished":
                self.spool.drop("snapshot", trial_id)
            else:
                self.keep("snapshot", trial_id, commit.snapshot)
            # Written before the commit ends, so that a finished trial never lacks its last notes.
            self.write_notes(trial_id, commit.snapshot.files or {})

    def write_notes(self, trial_id: str, files: dict[str, str]) -> None:
        """Make the notes folder a copy of what is recorded. It is never read back."""
        root = self.folder / "notes" / trial_id
        if root.exists():
            shutil.rmtree(root)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
