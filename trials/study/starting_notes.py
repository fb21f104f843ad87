"""Reads the notes that a trial starts with, from a file or a folder."""

from pathlib import Path

from memory.contract import MAX_FILES
from trials.errors import BadInput
from trials.inputs import read_text


def read_notes(path: Path) -> dict[str, str]:
    """One file, or the files of a folder such as another trial's notes, without hidden ones."""
    if not path.is_dir():
        return {path.name: read_text(path).rstrip()}
    files: dict[str, str] = {}
    for file in path.rglob("*"):
        name = file.relative_to(path).as_posix()
        if file.is_file() and "/." not in f"/{name}":
            files[name] = read_text(file).rstrip()
        if len(files) > MAX_FILES:
            raise BadInput(f"{path} holds more than {MAX_FILES} files of notes.")
    return dict(sorted(files.items()))
