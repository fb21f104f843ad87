"""Confines a command with bubblewrap: it sees only what it needs, and all that it writes is thrown away."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from trials.agents import answers
from trials.agents.needs import Needs
from trials.play.spec import TrialSpec

INSIDE = Path("/wake")
"""Where the program finds the folder that is made for its wake."""
# The network is shared, since the program must reach its model and the wake's tools.
_APART = (
    *("--unshare-all", "--share-net", "--die-with-parent", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev", "--dir", "/var/tmp"),
)


@cache
def obstacle(path: str) -> str | None:
    """Why no command can be confined here, with this PATH."""
    if not (program := shutil.which("bwrap", path=path)):
        return "bubblewrap is not installed (on Debian or Ubuntu: sudo apt install bubblewrap)"
    trial = subprocess.run(
        [program, "--ro-bind", "/", "/", *_APART[:-2], "true"], capture_output=True, text=True, check=False
    )
    return f"bubblewrap cannot run here ({trial.stderr.strip()})" if trial.returncode else None


def around(
    words: list[str], reads: Iterable[str], spec: TrialSpec, run_folder: Path, scratch: Path
) -> list[str]:
    """The command that runs these words confined. `scratch` is all that it can write to on disk."""
    needs = Needs([run_folder, Path.home(), Path.cwd()])
    needs.command(words)
    needs.editable_packages()
    needs.own.update(path for path in map(Path, reads) if path.exists())
    installed = {path.resolve() for path in needs.installed}
    own = _outermost({path for path in map(Path.resolve, needs.own) if not _is_in(path, installed)})

    # A project may itself be kept among installed files.
    projects = {path for path in (Path.cwd(), run_folder.resolve().parent) if _is_in(path.parent, installed)}
    hidden = {found for path in own | projects for found in answers.within(path)}
    hidden |= {run_folder, *answers.of_daybook(needs.packages_folders())}
    # A module that both the business and the agent's script import is the agent's too.
    hidden |= set(answers.of_business(spec)) - needs.vital
    hidden = {path.resolve() for path in hidden if path.exists()}
    wanted = {path for path in own - hidden if path in needs.vital or not any(answers.above(path))}
    shown = _outermost(installed | wanted)

    flags = [*_APART, "--bind", str(scratch / "tmp"), "/tmp"]
    for path in sorted(shown):
        flags += ["--ro-bind", str(path), str(path)]
    for link in sorted({link for path in needs.installed | needs.own for link in _links(path)}):
        if not _is_in(link, shown):
            flags += ["--symlink", str(link.readlink()), str(link)]
    for path in sorted(_outermost({path for path in hidden if _is_in(path.parent, shown)})):
        flags += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    flags += ["--bind", str(scratch), str(INSIDE), "--chdir", str(INSIDE / "work")]
    return [shutil.which("bwrap") or "bwrap", *flags, "--", *words]


def _is_in(path: Path, trees: set[Path]) -> bool:
    return path in trees or not trees.isdisjoint(path.parents)


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if paths.isdisjoint(path.parents)}


def _links(path: Path) -> Iterator[Path]:
    """Every link that is followed on the way to this path."""
    for step in (*path.parents, path):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links(link.parent / link.readlink())
