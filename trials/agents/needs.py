"""The files that a command needs in order to run: programs with their libraries, and the user's scripts."""

# ruff: noqa: PTH110, PTH113
# `os.path` answers no for a name that is too long or out of reach, where `Path` would raise.

import itertools
import json
import os
import re
import shutil
import site
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from trials.play.source import read_source

_OF_AN_INSTALLATION = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "ssl", "pyvenv.cfg")
_SYSTEM = (
    *(f"{top}{part}" for top in ("", "usr/", "usr/local/") for part in (*_OF_AN_INSTALLATION, "share")),
    *("nix/store", "sys/devices/system/cpu"),
    *(
        f"etc/{name}"
        for name in ("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services")
    ),
    *(f"etc/{name}" for name in ("ssl/certs", "ssl/*.*", "pki/tls/certs", "pki/tls/*.*", "pki/ca-trust")),
    *(f"etc/{name}" for name in ("ca-certificates", "crypto-policies", "alternatives", "ld.so.*", "fonts")),
    *(f"etc/{name}" for name in ("passwd", "group", "localtime", "os-release", "mime.types", "protocols")),
    *(f"etc/{name}" for name in ("python3*", "perl", "java*", "R", "php")),
)
_LARGEST_SCRIPT = 1_000_000
_PATH_LIKE = re.compile(r"[\w@~+./-]*[./][\w@~+./-]*")
_CODE = (".js", ".mjs", ".cjs", ".ts", ".rb", ".lua")
"""Endings that a script may leave out when it names another."""


class Needs:
    """`installed` are the system's files and packages. `own` are the user's, which may hold anything.

    `vital` are those of the user's that the command itself names, and the modules that these import.
    `private` are folders that are never needed whole, though they be on the PATH.
    """

    def __init__(self, private: Iterable[Path]) -> None:
        self.installed = {path for pattern in _SYSTEM for path in Path("/").glob(pattern)}
        self.own: set[Path] = set()
        self.vital: set[Path] = set()
        self._system = {path.resolve() for path in self.installed}
        self._private = [path.resolve() for path in private]
        self._seen: set[Path] = set()
        self._installation(Path(site.getuserbase()), ("lib",))
        for folder in map(Path, os.get_exec_path()):
            if folder.is_absolute() and os.access(folder, os.R_OK | os.X_OK) and not self._is_private(folder):
                self._on_the_path(folder)

    def command(self, words: list[str]) -> None:
        for word in [shutil.which(words[0]) or words[0], *words[1:]]:
            # A word may be a path, or hold some, as `--config=FILE` and a line for `sh -c` do.
            for name in {word, *_PATH_LIKE.findall(word)}:
                if name.startswith("/") and os.path.isfile(name):
                    file = Path(name).resolve()
                    self.vital.update(_modules(file))
                    self._file(Path(name), file.parent)

    def packages_folders(self) -> Iterator[Path]:
        """Where the Pythons among them keep their packages."""
        for tree in sorted(self.installed):
            if tree.name.startswith("lib"):
                yield from tree.glob("python3*/*-packages")
            elif tree.name in ("versions", "installs"):
                yield from tree.glob("*/lib/python3*/*-packages")
                yield from tree.glob("*/*/lib/python3*/*-packages")

    def editable_packages(self) -> None:
        """Those that are installed from a folder of the user's, less the rest of that folder."""
        for packages in self.packages_folders():
            for record in packages.glob("*.dist-info/direct_url.json"):
                origin = json.loads(record.read_bytes())
                if origin.get("dir_info", {}).get("editable") and not is_daybook(record.parent):
                    project = Path(unquote(urlsplit(origin["url"]).path))
                    name = record.parent.name.partition("-")[0]
                    for root in (project, project / "src"):
                        self.own.update(file.parent for file in root.glob("*/__init__.py"))
                        self.own.update(root.glob(f"{name}.py"))

    def _is_private(self, folder: Path) -> bool:
        return any(path.is_relative_to(folder.resolve()) for path in self._private)

    def _is_system(self, path: Path) -> bool:
        return not self._system.isdisjoint((real := path.resolve(), *real.parents))

    def _on_the_path(self, folder: Path) -> None:
        if folder.name == "shims":  # Of pyenv and its like, which choose among the versions beside them.
            parts = ("shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d")
            self._installation(folder.parent, (*_OF_AN_INSTALLATION, *parts))
        elif not self._is_system(folder):
            self.own.add(folder)
            self._home_of(folder / "program")
        for entry in folder.iterdir() if folder.is_dir() and folder.resolve() != Path("/usr/bin") else ():
            if entry.is_symlink() and os.path.isfile(entry):
                self._program(entry)

    def _file(self, file: Path, top: Path) -> None:
        """`top` is the folder of the script that led to it."""
        if file in self._seen or not os.access(file, os.R_OK):
            return
        self._seen.add(file)
        with file.open("rb") as content:
            start = content.read(_LARGEST_SCRIPT)
        self.own.add(file)
        self._program(file)
        if start.startswith(b"#!"):
            for word in start[2:].partition(b"\n")[0].decode(errors="replace").split():
                if program := shutil.which(word):
                    self._program(Path(program))
        real = file.resolve()
        is_script = start.startswith(b"#!") or real.suffix in (".py", ".sh", ".bash", ".pl", ".php", *_CODE)
        if is_script and self.installed.isdisjoint(real.parents):
            self._script(real, start.decode(errors="replace"), top)

    def _program(self, file: Path) -> None:
        """It, and the installation of each place that its links lead through."""
        self.own.add(file)
        self._home_of(file)
        if file.is_symlink():
            self._program(Path(os.path.normpath(file.parent.resolve() / file.readlink())))

    def _home_of(self, file: Path) -> None:
        if modules := [folder for folder in file.parents if folder.name == "node_modules"]:
            self.installed.add(modules[-1])
        elif file.parent.name in ("bin", "sbin"):
            prefix = file.parent.parent
            if any((prefix / part).is_dir() for part in ("lib", "libexec")):
                shared = ("share",) if (prefix / "conda-meta").is_dir() else ()
                self._installation(prefix, (*_OF_AN_INSTALLATION, *shared))

    def _installation(self, prefix: Path, parts: Iterable[str]) -> None:
        new = {prefix / part for part in parts if os.path.exists(prefix / part)} - self.installed
        self.installed |= {path for path in new if not self._is_private(path)}
        if prefix / "pyvenv.cfg" in new:
            for base in re.findall(r"(?m)^home *= *(.+)$", (prefix / "pyvenv.cfg").read_text("utf-8")):
                self._home_of(Path(base.strip(), "python"))

    def _script(self, script: Path, text: str, top: Path) -> None:
        """What it imports, the files beside it that it names, and the programs that it names."""
        for module in _modules(script):
            self._file(module, top)
        if script.suffix in _CODE:
            for above in script.parents:
                self.installed.update(above.glob("node_modules"))
                self.own.update(above.glob("package.json"))
        endings = ("", script.suffix) if script.suffix in _CODE else ("",)
        for name in set(_PATH_LIKE.findall(text)):
            # As in "$HERE/prompts/day.txt", the start of a path may be worked out when it runs.
            tails = {name.lstrip("/"), name.partition("/")[2]} - {""}
            for folder, tail, ending in itertools.product({script.parent, top}, tails, endings):
                if os.path.isfile(beside := os.path.normpath(f"{folder}/{tail}{ending}")):
                    self._file(Path(beside), top)
            if name.startswith("/") and shutil.which(name):
                self._file(Path(name), top)


def _modules(file: Path) -> list[Path]:
    return [file.parent / name for name in read_source(file).code] if file.suffix == ".py" else [file]


def is_daybook(dist_info: Path) -> bool:
    return dist_info.name.startswith("daybook_trials-")
