"""`daybook view` and `daybook export`."""

import contextlib
import errno
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ledger.files import run_folder
from reports.text import printable
from trials.cli.options import Folder
from trials.errors import BadInput, require_extra


def view(
    folder: Folder,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="Default: any free port.")] = 0,
) -> None:
    """Browse a run from study to trial to day, live, on this machine only."""
    from reports.pages.server import Viewer

    try:
        viewer = Viewer(run_folder(folder), port)
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise
        raise BadInput(f"cannot listen on port {port}: {error.strerror}. Try another --port.") from None
    with viewer, contextlib.suppress(KeyboardInterrupt):
        print(printable(f"Showing {folder} at {viewer.address} (Ctrl-C stops)"), flush=True)
        viewer.serve_forever()


def export(
    folder: Folder,
    form: Annotated[
        Literal["parquet", "csv", "inspect"], Option("--format", case_sensitive=False)
    ] = "parquet",
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: export/ in the run folder.")] = None,
) -> None:
    """Write each table and view of the ledger to a file of its own, and any stored code to code/.

    With --format inspect, write a log for each arm instead, which `inspect view --log-dir DIR` opens.
    """
    from trials.cli import queries

    if form == "inspect":
        require_extra("inspect", "inspect_ai", "--format inspect")
    folder = run_folder(folder)
    out = out or folder / "export"
    files = queries.export(folder, out, form)
    print(printable(f"Wrote {len(files)} {form} files to {out}"))
