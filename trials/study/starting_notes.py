"""Reads the notes that a trial starts with, from a file or a folder."""

from collections.abc import Iterator
from pathlib import Path

from memory.contract import MAX_FILES
from trials.errors import BadInput
from trials.inputs import read_text

_PROSE = (".md", ".markdown", ".txt")
_OF_TOOLS = ("__pycache__", "__MACOSX", "node_modules", "desktop.ini")


def read_notes(path: Path) -> dict[str, str]:
    """One file, or the text files of a folder, such as a skill. Links are followed."""
    if not path.is_dir():
        return {path.name: read_text(path).rstrip()}
    files: dict[str, str] = {}
    for file in _files_in(path, ()):
        if file.suffix.lower() in _PROSE or not _is_binary(file):
            files[file.relative_to(path).as_posix()] = read_text(file).rstrip()
        if len(files) > MAX_FILES:
            raise BadInput(f"{path} holds more than {MAX_FILES} files of notes.")
    return dict(sorted(files.items()))


def _files_in(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if any(outer.is_relative_to(real) for outer in above):
        return  # A link back up the tree.
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name in _OF_TOOLS:
            continue
        if entry.is_dir():
            yield from _files_in(entry, (*above, real))
        elif entry.is_file():
            yield entry
        elif entry.is_symlink():
            raise BadInput(f"{entry} is a link to {entry.readlink()}, which is not there.")


def _is_binary(file: Path) -> bool:
    """Such as a picture, a font or a PDF, which an agent could not be shown."""
    with file.open("rb") as content:
        start = content.read(8000)
    return (
        b"\0" in start
        or start.startswith(b"%PDF")
        or start.decode(errors="replace").count("\ufffd") > len(start) / 10
    )
