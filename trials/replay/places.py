"""Finds a run's code again: where it was, where it has moved to with the folder, or stored in the ledger."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ledger.files import former_folder
from trials.errors import BadInput
from trials.play import catalog
from trials.play.source import Source
from trials.play.spec import FIRST_RELEASE, TrialSpec
from trials.secrets import without_keys
from trials.storage.store import Kept, Store

if TYPE_CHECKING:
    from ledger.connection import Connection

Table = dict[str, Any]
_STORED = Kept("stored", str)


class Finder:
    """Gives recorded trials the paths that are true today. It runs no code."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._files: dict[tuple[str, str], Path] = {}

    def spec(self, spec: TrialSpec) -> TrialSpec:
        agent = spec.agent
        if agent.kind == "python":
            agent = replace(agent, name=self._reference(agent.name, spec.folder))
        elif agent.kind == "command":
            agent = replace(agent, options=self._table(agent.options, spec.folder))
        memory = replace(spec.memory, name=self._reference(spec.memory.name, spec.folder))
        found = replace(
            spec, business=self._reference(spec.business, spec.folder), agent=agent, memory=memory
        )
        return placed(found, self._folder)

    def parts(self, businesses: list[str], agents: list[Table], memory: list[Table], former: str) -> Table:
        """The same for the parts of a study, whose paths were true when the run was at `former`."""
        return {
            "businesses": [self._reference(reference, former) for reference in businesses],
            "agents": [self._table(table, former) for table in agents],
            "memory": [self._table(table, former) for table in memory],
        }

    def _table(self, table: Table, former: str) -> Table:
        if isinstance(words := table.get("command"), list) and table.get("name", "command") == "command":
            return table | {"command": [self._word(str(word), former) for word in words]}
        return table | {"name": self._reference(str(table["name"]), former)} if "name" in table else table

    def _reference(self, reference: str, former: str) -> str:
        file = catalog.split_file(reference)
        return (
            catalog.reference_to(self._file(file[0], former), file[1])
            if file and file[0].startswith("/")
            else reference
        )

    def _word(self, word: str, former: str) -> str:
        return str(self._file(word, former)) if word.startswith("/") and len(word) < 250 else word

    def _file(self, path: str, former: str) -> Path:
        """A copied project uses its own files, so the same place beside the run comes first."""
        if (path, former) not in self._files:
            if former:
                places = [Path(os.path.normpath(self._folder / os.path.relpath(path, former))), Path(path)]
            else:
                tail = Path(*Path(path).parts[-2:]) if path.endswith("__init__.py") else Path(path).name
                places = [Path(path), *(parent / tail for parent in self._folder.parents[:2])]
            self._files[path, former] = next(filter(Path.is_file, places), Path(path))
        return self._files[path, former]


def uses_files(spec: TrialSpec) -> bool:
    references = (spec.business, spec.agent.name, spec.memory.name)
    return spec.agent.kind == "command" or any(map(catalog.split_file, references))


def placed(spec: TrialSpec, folder: Path) -> TrialSpec:
    """The trial, marked as having paths that are true with the run in this folder."""
    return replace(spec, folder=str(folder.resolve()) if uses_files(spec) else "")


def runnable(spec: TrialSpec, folder: Path) -> TrialSpec:
    """The trial with its business's code as it is now, which must be there and of the trial's version."""
    name, version, file = spec.business_name, spec.business_version, catalog.split_file(spec.business)
    if file and not Path(file[0]).is_file():
        stored = (
            " The run has a copy: `daybook verify --stored-code` runs it, and `daybook export` writes it out."
        )
        raise BadInput(f"there is no file {file[0]}. Put it back.{stored if spec.business_source else ''}")
    known = (
        file
        or spec.business in catalog.built_in_businesses()
        or spec.business in catalog.installed(catalog.BUSINESSES)
    )
    now = catalog.business(spec.business).version if known else None
    if now == version:
        return replace(spec, business_source=catalog.business_source(spec.business).id if file else "")
    original = former_folder(folder, 1)
    raise BadInput(
        f"{name} is {f'now version {now}' if now else 'not installed'}, and this run has version {version}. "
        "Its trials can be reported, shown, queried and exported, but to resume, verify or fork them the "
        f"business's version must be the same. Daybook {spec.release} can run them"
        + (" with the earlier file" if file else "")
        + (
            f", from the copy of the run in {original}."
            if spec.release == FIRST_RELEASE and original.exists()
            else "."
        )
        + " For a new run, choose another --out."
    )


def is_stored(store: Store, source: Source) -> bool:
    return _STORED.get(store, source.id) == source.edition


def store_source(store: Store, source: Source) -> None:
    """Keep a copy of a user's files with the run. Pictures and the like are left out."""
    if is_stored(store, source):
        return
    rows = []
    for path, content in {**source.code, **source.data}.items():
        try:
            rows.append({"source_id": source.id, "path": path, "text": without_keys(content.decode())})
        except UnicodeDecodeError:
            continue
    with store.transaction():
        store.add_rows({"sources": rows})
        _STORED.put(store, source.id, source.edition)


def unpack_sources(ledger: "Connection", out: Path) -> list[Path]:
    """Write the stored files under `out`, in a folder for each source. A ledger's paths are not trusted."""
    written, out = {}, out.resolve()
    for source, path, text in ledger.execute(
        "SELECT source_id, path, text FROM sources ORDER BY rowid"
    ).fetchall():
        if not (file := (out / source / path).resolve()).is_relative_to(out):
            raise BadInput(f"the ledger stores a file under a path that leads outside its folder: {path!r}")
        file.parent.mkdir(parents=True, exist_ok=True)
        written[file] = file.write_bytes(text.encode())
    return list(written)


def from_stored(spec: TrialSpec, unpacked: Path) -> TrialSpec:
    """The trial with the stored copy of its business, if it has one."""
    file = catalog.split_file(spec.business)
    if not (file and spec.business_source):
        return spec
    return replace(
        spec, business=catalog.reference_to(unpacked / spec.business_source / Path(file[0]).name, file[1])
    )
