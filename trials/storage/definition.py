"""The study that a folder was last run with: in the store, in the ledger and as `study.toml`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ledger.files import WORKING
from trials.play import ledger_rows
from trials.storage.store import Kept, Store

if TYPE_CHECKING:
    from ledger.connection import Connection

STUDY = "study.toml"


class Definition(NamedTuple):
    """`caps_in_file` are as the user's own study file had them, so that a change to it can be told.

    `folder` is where the run was when the study's paths were true, if it has any.
    """

    study: dict[str, Any]
    caps_in_file: dict[str, str]
    folder: str


_STUDY = Kept("study", str)
_CIRCUMSTANCES = Kept("circumstances", tuple[str, str])


def recorded(store: Store) -> Definition | None:
    text, (caps, folder) = _STUDY.get(store), _CIRCUMSTANCES.get(store) or ("{}", "")
    return Definition(json.loads(text), json.loads(caps), folder) if text else None


def record(store: Store, new: Definition) -> None:
    if recorded(store) != new:
        texts = {
            "definition": json.dumps(new.study),
            "caps_in_file": json.dumps(new.caps_in_file),
            "folder": new.folder,
        }
        finished = sum(each.status == "finished" for each in store.all_progress().values())
        with store.transaction():
            _keep(store, *texts.values())
            store.add_rows(
                {"studies": [{**texts, "defined_at": ledger_rows.now(), "trials_finished": finished}]}
            )
    _write_file(store.folder, new.study)


def take_from_ledger(store: Store, ledger: "Connection") -> None:
    query = "SELECT definition, coalesce(caps_in_file, '{}'), coalesce(folder, '') FROM studies"
    if latest := ledger.execute(f"{query} ORDER BY rowid DESC").fetchone():
        _keep(store, *latest)


def _keep(store: Store, study: str, caps_in_file: str, folder: str) -> None:
    _STUDY.put(store, "", study)
    _CIRCUMSTANCES.put(store, "", (caps_in_file, folder))


def _write_file(folder: Path, study: dict[str, Any]) -> None:
    import tomli_w

    draft = folder / WORKING / STUDY
    draft.write_text(tomli_w.dumps(study, multiline_strings=True), encoding="utf-8")
    draft.replace(folder / STUDY)
