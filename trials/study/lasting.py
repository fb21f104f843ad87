"""What belongs to a folder and not to one command: its caps, and each model's server, key and prices."""

from collections.abc import Mapping
from typing import Any

from trials.storage.definition import Definition
from trials.study import servers
from trials.study.axes import Table, label_of, split_label
from trials.study.commands import program_named
from trials.study.schema import LASTING, Study, plain_keys


def caps_in(written: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in plain_keys(written).items() if key in LASTING}


def carried_over(
    study: Study, flags: Mapping[str, Any], earlier: Definition, caps_in_file: Mapping[str, str] | None
) -> Study:
    """The study with all that the folder had and that nobody has changed by name.

    A flag names a cap, and so does an edit to the study file. Running the same file again does not.
    `caps_in_file` is None for the folder's own study.toml.
    """
    named = flags.keys() | {
        key
        for key in LASTING
        if getattr(study, key) is not None
        and (caps_in_file is None or caps_in_file.get(key) != earlier.caps_in_file.get(key))
    }
    before = Study.model_validate({key: earlier.study[key] for key in LASTING if key in earlier.study})
    caps = {key: getattr(before, key) for key in before.model_fields_set - named}
    tables = [table for table in earlier.study.get("agents", ()) if isinstance(table, dict)]
    agents = [_as_before(table, tables) for table in study.agents]
    return study.model_copy(update={**caps, "agents": agents})


def _as_before(table: Table, earlier: list[Table]) -> Table:
    name = servers.caller_name(table)
    # A program's label has its model in it, if its name has.
    default = ":".join(filter(None, program_named(table.get("name")) or [name]))
    label = label_of(table, default)
    same = [old for old in earlier if name and servers.caller_name(old) == name]
    # A table with axes stands for all of its levels.
    found = [old for old in same if label_of(old, name or "") == label] or [
        old
        for old in same
        if split_label(old.get("label"))[0] == (split_label(table.get("label"))[0] or default)
    ]
    return inheriting(table, found[0], ("prices",)) if found else table


def inheriting(table: Table, old: Mapping[str, Any], options: tuple[str, ...]) -> Table:
    """The table with these options of `old`, and with its server and key unless it names another server."""
    moved = table.get("base_url", old.get("base_url")) != old.get("base_url")
    kept = {*options, *servers.OF_THE_SERVER} - set(servers.OF_THE_SERVER if moved else ())
    return {key: value for key, value in old.items() if key in kept} | table
