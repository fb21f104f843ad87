"""A strategy's private folder: its contents, their place on disk, and how they differ block by block."""

import base64
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

BLOCK = 4096
MAX_BYTES = 100_000_000

Contents = dict[str, bytes]
"""Each file by its path. A folder's path ends in a slash."""


class Block(NamedTuple):
    """Its fields are columns of `memory_blocks`."""

    path: str
    block: int
    data: str


class Difference(NamedTuple):
    sizes: dict[str, int]
    blocks: list[Block]


def difference(old: Contents, new: Contents) -> Difference:
    blocks = [
        Block(path, start // BLOCK, base64.b64encode(zlib.compress(part, 1)).decode())
        for path, data in new.items()
        if (was := old.get(path, b"")) != data
        for start in range(0, len(data), BLOCK)
        if (part := data[start : start + BLOCK]) != was[start : start + BLOCK]
    ]
    return Difference({path: len(data) for path, data in new.items()}, blocks)


def applied(old: Contents, sizes: Mapping[str, int], blocks: Iterable[Block]) -> Contents:
    """`blocks` need have only the latest version of each, in any order."""
    new = {path: bytearray(old.get(path, b"")[:size].ljust(size, b"\0")) for path, size in sizes.items()}
    for path, number, data in blocks:
        if number * BLOCK < sizes.get(path, 0):
            part = zlib.decompress(base64.b64decode(data))
            new[path][number * BLOCK : number * BLOCK + len(part)] = part
    return {path: bytes(data[: sizes[path]]) for path, data in new.items()}


class PrivateFolder:
    """It is put on disk only when the strategy first asks for it, under `scratch` if that is given."""

    def __init__(self, contents: Contents, scratch: Path | None) -> None:
        self._contents, self._scratch = contents, scratch
        self._path: Path | None = None

    def open(self) -> Path:
        if self._path is None:
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)  # What a killed runner left.
                self._scratch.mkdir(parents=True, exist_ok=True)
            self._path = root = Path(tempfile.mkdtemp(dir=self._scratch)).resolve()
            for name, data in self._contents.items():
                if not (path := (root / name).resolve()).is_relative_to(root):
                    raise ValueError(f"the recorded path {name!r} leads out of the strategy's folder")
                (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
                if not name.endswith("/"):
                    path.write_bytes(data)
        return self._path

    def read(self) -> Contents:
        if root := self._path:
            paths = sorted(root.rglob("*"))
            if odd := [path for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())]:
                raise ValueError(f"the strategy's folder can hold only files and folders, not {odd[0].name}")
            if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
                raise ValueError(f"the strategy's folder holds {size:,} bytes. The limit is {MAX_BYTES:,}")
            self._contents = {
                path.relative_to(root).as_posix() + "/" * path.is_dir(): b""
                if path.is_dir()
                else path.read_bytes()
                for path in paths
            }
        return self._contents

    def remove(self) -> None:
        if self._path:
            shutil.rmtree(self._path, ignore_errors=True)
            self._path = None
