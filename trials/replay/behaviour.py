"""Two hashes of a business: of its code, which is quick, and of what it does, which is what counts."""

from functools import cache
from pathlib import Path

import businesses
from trials.play import catalog, ledger_rows, scripted
from trials.play.playout import wakes
from trials.play.source import fingerprint
from trials.play.spec import TrialSpec
from trials.play.tools import as_tool, signature
from trials.play.trial import business_of
from trials.replay.past import COMPARED, DAILY

SAMPLE_SEED = 0


def code_of(reference: str, source: str = "") -> str:
    """Changes with any byte that could change what the business does, or how its state is laid out."""
    if reference in catalog.built_in_businesses():
        return _daybook_code(reference)
    return fingerprint([_daybook_code(""), catalog.business_source(reference, source).edition])


@cache
def _daybook_code(world: str) -> str:
    """What all worlds share, the wake and the players, with one built-in world's own folder."""
    root = Path(businesses.__file__).parent
    others = {*catalog.built_in_businesses(), "__pycache__"} - {world}
    files = [*Path(scripted.__file__).parent.glob("*.py")]
    for path in root.iterdir():
        if path.name not in others:
            files += [path, *path.glob("**/*.py"), *path.glob("text/*")]
    return fingerprint(file.read_bytes() for file in sorted(files) if file.is_file())


def behaviour_of(spec: TrialSpec) -> str:
    """All that idle and the expert see, do and earn on one seed, with the trial's settings.

    It tells two editions of a business apart where they have no trial in common. It is empty if they crash.
    """
    business = business_of(spec)
    days = min(spec.settings["days"], business.default_days)
    try:
        seen = list[object]()
        settings = business.configure({**spec.settings, "days": days})
        tools = map(as_tool, business(SAMPLE_SEED, settings).tools)
        seen += sorted((t.name, t.description, signature(t.schema)) for t in tools)
        for player in (scripted.idle, scripted.expert) if business.expert else (scripted.idle,):
            world = business(SAMPLE_SEED, settings)
            seen.append(world.brief())
            for wake in wakes(world, player):
                seen += [wake.situation, *(a[:3] for a in wake.actions if a.handled_by == "business")]
            rows = ledger_rows.world_rows({"trial_id": ""}, world.log.collect())
            for table in DAILY:
                seen += sorted(repr([row[name] for name in COMPARED[table]]) for row in rows[table])
            seen += [
                round(world.outcome()),
                business.least_lead,
                *(check[:2] for check in world.all_checks()),
            ]
    except Exception:
        return ""  # A trial will meet the bug too, and be given its traceback.
    return fingerprint(map(repr, seen))
