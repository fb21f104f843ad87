"""Keeps a business that was edited between two runs of a study from mixing two worlds' results."""

import inspect
from hashlib import blake2b
from pathlib import Path

from msgspec.structs import replace

from ledger.files import LedgerHeld
from trials.errors import BadInput
from trials.play import catalog
from trials.replay.verify import read_past, verify
from trials.storage.store import Store
from trials.study.expand import Plan


def fingerprint(reference: str) -> str:
    """A hash of the business's file and the modules beside it or, if it is a package, of its folder."""
    source = Path(inspect.getfile(catalog.business(reference)))
    files = (
        sorted(source.parent.rglob("*.*"))
        if source.name == "__init__.py"
        else sorted(source.parent.glob("*.py"))
    )
    content = (file.read_bytes() for file in files if file.is_file() and file.suffix != ".pyc")
    return blake2b(b"\0".join(content), digest_size=8).hexdigest()


def require_same_worlds(store: Store, plan: Plan) -> None:
    """Where a business's source has changed, its recorded trials must still replay to the same results."""
    for reference in plan.businesses:
        name, now = catalog.business(reference).name, fingerprint(reference)
        if store.read("source", name, str) != [now]:
            _require_same_past(store, reference)
            store.keep("source", name, now)


def _require_same_past(store: Store, reference: str) -> None:
    business, progress = catalog.business(reference), store.all_progress()
    # A failed trial is replayed when it is retried, and another version is refused when it is enrolled.
    played = {
        key: replace(spec, business=reference)
        for key, spec in store.specs().items()
        if (spec.business_name, spec.business_version, spec.kind)
        == (business.name, business.version, "trial")
        and progress[key].wakes_done
        and progress[key].status != "failed"
    }
    if not played:
        return
    from ledger.reading import read

    with read(store.folder) as reader:
        if reader.warnings:
            raise LedgerHeld(f"{business.name} has been edited, and cannot be checked. {reader.warnings[0]}")
        for key in played:
            past = read_past(reader.connection, played, key)
            if difference := verify(past, progress[key].wakes_done, progress[key].outcome):
                raise BadInput(
                    f"{business.name} has changed since {key} was run: {difference}. Undo the change, or "
                    "raise the business's `version` and choose another --out."
                )
