"""From a study file, flags or a run folder to a plan, and the folder that it runs in."""

from collections.abc import Mapping
from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv import find_dotenv, load_dotenv

from ledger.files import LEDGER, WORKING, LedgerError, has_spool, run_folder
from trials.errors import BadInput
from trials.inputs import read_text
from trials.play.spec import TrialSpec
from trials.replay import places
from trials.replay.restore import store_to_read
from trials.storage import definition
from trials.storage.definition import STUDY, Definition
from trials.study import identity, lasting, servers
from trials.study.expand import Plan, digest, lay_out, slug
from trials.study.schema import Study, combine, plain_keys, read_study

_PARTS_OF_AN_ARM = {"business", "businesses", "agent", "agents", "memory"}


def from_file(path: Path | None, flags: Mapping[str, Any], out: Path | None = None) -> tuple[Plan, Path]:
    """The plan and its folder: `out`, or one that the same command will choose again, so that it resumes."""
    flags, path = _given(flags), path and path.expanduser()
    if path and path.name == STUDY and (path.parent / WORKING).is_dir():
        path = path.parent
    if path and path.is_dir():
        plan, folder = from_folder(path, flags)
        return plan, out.expanduser() if out else folder
    is_demo = path is None and not flags.keys() & _PARTS_OF_AN_ARM
    written = (
        read_study(path or Path(str(files("trials") / "templates" / "demo.toml"))) if path or is_demo else {}
    )
    base, where = (path.parent, str(path)) if path else (Path(), "options")
    study = _study(written, flags, where, resuming=False)
    plan = _plan(study, flags, base, where)
    if out:
        folder = out.expanduser()
    elif is_demo:
        folder = Path(
            "runs", f"demo-{digest(study.settings)}" if flags.get("settings") or "days" in flags else "demo"
        )
    else:
        folder = Path("runs", path.stem) if path else _folder_for(plan)

    earlier, caps_in_file = _recorded(folder)[0], lasting.caps_in(written)
    if earlier and (kept := lasting.carried_over(study, flags, earlier, caps_in_file)) != study:
        plan = _plan(kept, flags, base, where)
    return plan._replace(caps_in_file=caps_in_file if path or not earlier else earlier.caps_in_file), folder


def from_folder(path: Path, flags: Mapping[str, Any]) -> tuple[Plan, Path]:
    folder, flags = run_folder(path), _given(flags)
    written, earlier, specs = _written(folder)
    finder = places.Finder(folder)
    if not flags.keys() & {"business", "businesses"}:
        for spec in {spec.business_name: spec for spec in specs}.values():
            places.runnable(finder.spec(spec), folder)
    study = _study(written, flags, str(folder / STUDY), resuming=True)
    moved = study.model_copy(
        update=finder.parts(study.businesses, study.agents, study.memory, earlier.folder)
    )
    plan = _plan(lasting.carried_over(moved, flags, earlier, None), flags, folder, str(folder / STUDY))
    return plan._replace(caps_in_file=earlier.caps_in_file), folder


def for_experiment(folder: Path, flags: Mapping[str, Any]) -> Plan:
    """A plan with no trials, but with the folder's caps and ways of running."""
    written, earlier, _ = _written(folder)
    study = _study(written, _given(flags), str(folder / STUDY), resuming=True)
    return Plan(
        lasting.carried_over(study, _given(flags), earlier, None), [], {}, {}, [], earlier.caps_in_file
    )


def load_keys() -> None:
    if keys := find_dotenv(usecwd=True):
        load_dotenv(stream=StringIO(read_text(Path(keys))))


def _given(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in plain_keys(flags).items() if value is not None}


def _recorded(folder: Path) -> tuple[Definition | None, list[TrialSpec]]:
    if not (has_spool(folder) or (folder / LEDGER).is_file()):
        return None, []
    with store_to_read(folder) as (store, _):
        return definition.recorded(store), list(store.specs().values())


def _written(folder: Path) -> tuple[dict[str, Any], Definition, list[TrialSpec]]:
    """The folder's study as the user may have edited it, as it was last run, and its trials."""
    earlier, specs = _recorded(folder)
    if (folder / STUDY).exists():
        written = read_study(folder / STUDY)
        return written, earlier or Definition(written, {}, ""), specs
    if not earlier:
        raise BadInput(f"{folder} was stopped before its study was saved. Repeat the run command.")
    return earlier.study, earlier, specs


def _folder_for(plan: Plan) -> Path:
    """The run that these flags repeat or extend, so that nothing is paid for twice, or else a new folder."""
    worlds = sorted({(spec.business_name, spec.business_version) for spec in plan.trials})
    earlier = {folder for name, _ in worlds for folder in Path("runs").glob(f"*{_stem(name)}*-??????")}
    shared, folder = max(((_trials_shared(folder, plan), folder) for folder in earlier), default=(0, Path()))
    arms = (sorted(plan.agents), sorted(plan.memory), sorted(plan.study.settings.items()))
    stem = _stem("-".join(name for name, _ in worlds))
    return folder if shared else Path("runs", f"{stem}-{digest(worlds, arms)}")


def _trials_shared(folder: Path, plan: Plan) -> int:
    """How many trials the folder holds, if the plan has them all, and otherwise 0."""
    try:
        recorded = identity.relabelled(_recorded(folder)[1], plan.trials)
    except LedgerError:
        return 0  # Damage to some other run is no reason not to start this one.
    held = {identity.key(spec) for spec in recorded if spec.kind == "trial"}
    return len(held) if held <= set(map(identity.key, plan.trials)) else 0


def _stem(name: str) -> str:
    return slug(name) or "study"


def _study(written: Mapping[str, Any], flags: Mapping[str, Any], where: str, *, resuming: bool) -> Study:
    """The flags over the file, with each model's server and key in its own table."""
    load_keys()
    combine({}, flags, "options")  # A fault in a flag is not to be blamed on the file.
    study = combine(
        written, {key: value for key, value in flags.items() if key not in servers.OF_THE_SERVER}, where
    )
    agents = servers.with_defaults(
        study.agents, study.model_dump(include=set(servers.OF_THE_SERVER), exclude_none=True)
    )
    named = {key: flags[key] for key in servers.OF_THE_SERVER if key in flags}
    agents = servers.with_flags(agents, named, resuming=resuming)
    return study.model_copy(update={"agents": agents, **dict.fromkeys(servers.OF_THE_SERVER)})


def _plan(study: Study, flags: Mapping[str, Any], base: Path, where: str) -> Plan:
    # A path in a flag starts from the current folder, and one in a file from that file's.
    bases = {
        part: Path() if flags.keys() & {part, singular} else base
        for part, singular in (("businesses", "business"), ("agents", "agent"), ("memory", "memory"))
    }
    return lay_out(study, bases, where)
