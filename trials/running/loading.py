"""From a study file, flags or a run folder to a plan, and the folder that it runs in."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ledger.files import WORKING, run_folder
from trials.errors import BadInput
from trials.running.folder import STUDY, trials_shared
from trials.study.expand import Plan, digest, lay_out, slug
from trials.study.schema import combine, plain_keys, read_study

_GRID = {"business", "businesses", "agent", "agents", "memory"}


def from_file(path: Path | None, flags: Mapping[str, Any]) -> tuple[Plan, Path]:
    """The plan, and a folder that the same command will choose again, so that repeating it resumes."""
    flags = {key: value for key, value in plain_keys(flags).items() if value is not None}
    if path is None and not flags.keys() & _GRID:
        demo = Path(str(files("trials") / "templates" / "demo.toml"))
        plan = _plan(read_study(demo), flags, Path(), "options")
        settings = flags.get("settings") or "days" in flags
        return plan, Path("runs", f"demo-{digest(plan.study.settings)}" if settings else "demo")
    if path is None:
        plan = _plan({}, flags, Path(), "options")
        return plan, _folder_for(plan)
    path = path.expanduser()
    if path.is_dir():
        return from_folder(path, flags)
    plan = _plan(read_study(path), flags, path.parent, str(path))
    is_resolved = path.name == STUDY and (path.parent / WORKING).is_dir()
    return plan, path.parent if is_resolved else Path("runs", path.stem)


def _folder_for(plan: Plan) -> Path:
    """The run that these flags repeat or extend, so that nothing is paid for twice, or else a new folder."""
    worlds = sorted({(spec.business_name, spec.business_version) for spec in plan.trials})
    earlier = {folder for name, _ in worlds for folder in Path("runs").glob(f"*{_stem(name)}*-??????")}
    shared, folder = max(((trials_shared(folder, plan), folder) for folder in earlier), default=(0, Path()))
    arms = (sorted(plan.agents), sorted(plan.memory), sorted(plan.study.settings.items()))
    stem = _stem("-".join(name for name, _ in worlds))
    return folder if shared else Path("runs", f"{stem}-{digest(worlds, arms)}")


def _stem(name: str) -> str:
    return slug(name) or "study"


def from_folder(path: Path, flags: Mapping[str, Any]) -> tuple[Plan, Path]:
    folder = run_folder(path)
    if (folder / STUDY).exists():
        written = read_study(folder / STUDY)
    else:
        from ledger.reading import read

        with read(folder) as reader:
            query = "SELECT definition FROM studies ORDER BY defined_at DESC LIMIT 1"
            if not (latest := reader.connection.execute(query).fetchone()):
                raise BadInput(f"{folder} was stopped before its study was saved. Repeat the run command.")
            written = json.loads(latest[0])
    if flags.get("base_url"):
        for agent in written.get("agents", ()):
            if isinstance(agent, dict):
                agent.pop("base_url", None)
    return _plan(written, flags, folder, str(folder / STUDY)), folder


def _plan(written: Mapping[str, Any], flags: Mapping[str, Any], base: Path, where: str) -> Plan:
    combine({}, flags, "options")  # A fault in a flag is not to be blamed on the file.
    study = combine(written, flags, where)
    given = {key for key, value in flags.items() if value is not None}
    # A path in a flag starts from the current folder, and one in a file from that file's.
    bases = {
        part: Path() if given & {part, singular} else base
        for part, singular in (("businesses", "business"), ("agents", "agent"), ("memory", "memory"))
    }
    return lay_out(study, bases, where)
