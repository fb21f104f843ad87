"""`daybook verify`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from reports.text import printable
from trials.cli.options import Cluster, Folder, WorkerCount
from trials.errors import BadInput

StoredCode = Annotated[
    bool,
    Option("--stored-code", help="Run the copy of a business that the ledger holds. Only if you trust it."),
]


def verify(
    folder: Folder, stored_code: StoredCode = False, workers: WorkerCount = None, cluster: Cluster = None
) -> None:
    """Replay every trial from its seed and actions, and compare with the ledger. Exits 1 on a difference."""
    from tempfile import TemporaryDirectory

    from msgspec.structs import replace

    from ledger.files import run_folder
    from ledger.reading import read
    from trials.cli.display import warn
    from trials.replay import places
    from trials.replay import verify as replay
    from trials.replay.past import TRIALS_AT_ONCE, read_pasts, read_specs
    from trials.running.workers import Workers

    folder, faults, wakes = run_folder(folder), 0, 0
    with TemporaryDirectory() as unpacked, Workers.choose(workers, cluster) as pool:
        with read(folder) as reader:
            warn(reader.warnings)
            recorded = read_specs(reader.connection)
            if stored_code:
                places.unpack_sources(reader.connection, Path(unpacked))
        finder, found, obstacles = places.Finder(folder), {}, []
        for name, spec in {spec.business_name: spec for spec in recorded.values()}.items():
            here = finder.spec(spec)
            try:
                found[name] = places.runnable(
                    places.from_stored(here, Path(unpacked)) if stored_code else here, folder
                )
            except BadInput as obstacle:
                obstacles.append(str(obstacle))
        specs = {
            key: replace(spec, business=sample.business, business_source=sample.business_source)
            for key, spec in recorded.items()
            if (sample := found.get(spec.business_name))
        }
        ids = list(specs)
        for start in range(0, len(ids), TRIALS_AT_ONCE):
            with read(folder) as reader:
                pasts = read_pasts(reader.connection, specs, ids[start : start + TRIALS_AT_ONCE])
            for past, difference in zip(pasts, pool.executor.map(replay.verify, pasts), strict=True):
                wakes += past.wakes_done
                if difference:
                    faults += 1
                    print(printable(f"{past.spec.trial_id}: {difference}"))
    if ids or not obstacles:
        print(f"{len(ids) - faults:,} of {len(recorded):,} trials replay exactly ({wakes:,} wakes).")
    warn(obstacles)
    raise Exit(1 if faults else 2 if obstacles else 0)
