"""Anthropic's memory tool: six commands over the files in /memories."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from memory.contract import Call, NotesRefusal, Options, Strategy, first, newest

ROOT = "/memories"
Command = Literal["view", "create", "str_replace", "insert", "delete", "rename"]


class MemoryToolOptions(Options):
    cap: int = Field(default=16_000, ge=100, le=2_000_000, description="Characters that one view gives.")


class MemoryTool(Strategy):
    """Anthropic's memory tool: files that the agent views and edits. Claude gets it as its native tool."""

    options_type = MemoryToolOptions
    instructions = (
        f"You will remember nothing of this wake at the next one, except the files in {ROOT}, which you "
        "reach with the `memory` tool. At waking you are shown only their names, so view them before you do "
        "anything else, and record what you will need before you end the wake. They can hold {store_cap} "
        "characters in all."
    )

    def memory(
        self,
        command: Command,
        path: str | None = None,
        view_range: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None,
        file_text: str | None = None,
        old_str: str | None = None,
        new_str: str | None = None,
        insert_line: int | None = None,
        insert_text: str | None = None,
        old_path: str | None = None,
        new_path: str | None = None,
    ) -> str:
        """Work on the files in /memories. view: a folder or file at path, or its lines view_range [first,
        last], where -1 is the end. create: a new file at path with file_text. str_replace: in path, the one
        old_str by new_str. insert: in path, insert_text after line insert_line, where 0 is the top. delete:
        the file or folder at path. rename: old_path to new_path."""
        given = {name: value for name, value in locals().items() if value is not None}
        work = getattr(self, f"_{command}")
        takes = inspect.signature(work).parameters
        if missing := [n for n, each in takes.items() if each.default is each.empty and n not in given]:
            raise NotesRefusal(f"{command} needs {' and '.join(missing)}.")
        reply: str = work(**{name: given[name] for name in takes if name in given})
        return reply

    tools = (memory,)

    def _view(self, path: str, view_range: Sequence[int] = (1, -1)) -> str:
        name = _name(path)
        if name not in self.files and (not name or self._under(name)):
            return self._within_cap(self._listing(name), "View a folder to see the rest.")
        start, end = max(view_range[0], 1), None if view_range[1] == -1 else view_range[1]
        lines = _numbered(self._read(path).split("\n")[start - 1 : end], start)
        heading = f"Here's the content of {path} with line numbers:"
        return self._within_cap([heading, *lines], "Use view_range to see the rest.")

    def _create(self, path: str, file_text: str) -> str:
        if _name(path) in self.files:
            raise NotesRefusal(f"File {path} already exists. Edit it, or delete it first.")
        self._save(path, file_text)
        return f"File created successfully at: {path}"

    def _str_replace(self, path: str, old_str: str, new_str: str = "") -> str:
        text = self._read(path)
        before, *after = text.split(old_str) if old_str else [text]
        if not after:
            raise NotesRefusal(f"No replacement was performed: old_str did not appear verbatim in {path}.")
        line = before.count("\n") + 1
        if after[1:]:
            raise NotesRefusal(
                f"No replacement was performed: old_str occurs {len(after)} times, first in line {line}. "
                "Make it unique."
            )
        self._save(path, text := before + new_str + after[0])
        start = max(line - 2, 1)
        snippet = _numbered(text.split("\n")[start - 1 : line + new_str.count("\n") + 2], start)
        return self._within_cap(["The memory file has been edited. Around the change:", *snippet], "")

    def _insert(self, path: str, insert_line: int, insert_text: str) -> str:
        lines = self._read(path).removesuffix("\n").split("\n")
        if not 0 <= insert_line <= len(lines):
            raise NotesRefusal(f"Invalid insert_line: {insert_line}. It must be from 0 to {len(lines)}.")
        lines.insert(insert_line, insert_text.rstrip("\n"))
        self._save(path, "\n".join(lines) + "\n")
        return f"The file {path} has been edited."

    def _delete(self, path: str) -> str:
        going = self._existing(path)
        self.files = {name: text for name, text in self.files.items() if name not in going}
        return f"Successfully deleted {path}"

    def _rename(self, old_path: str, new_path: str) -> str:
        moving, old, new = self._existing(old_path), _name(old_path), _name(new_path)
        if not new or self._under(new):
            raise NotesRefusal(f"The destination {new_path} already exists.")
        moved = type(self)(
            self.options, {n: t for n, t in self.files.items() if n not in moving}, self.waking
        )
        for name in moving:
            moved.write(new + name.removeprefix(old), self.files[name])
        self.files = moved.files
        return f"Successfully renamed {old_path} to {new_path}"

    def _under(self, name: str) -> list[str]:
        """The file of this name, or the files in the folder of this name."""
        return sorted(each for each in self.files if not name or f"{each}/".startswith(f"{name}/"))

    def _existing(self, path: str) -> list[str]:
        if not _name(path):
            raise NotesRefusal(f"{ROOT} itself cannot be deleted or renamed.")
        if not (found := self._under(_name(path))):
            raise NotesRefusal(f"The path {path} does not exist.")
        return found

    def _read(self, path: str) -> str:
        if _name(path) not in self.files:
            raise NotesRefusal(f"There is no file {path}. View {ROOT} to see what there is.")
        return self.files[_name(path)]

    def _save(self, path: str, text: str) -> None:
        self.write(_name(path), text or "\n")

    def _listing(self, name: str) -> list[str]:
        folder, sizes = f"{ROOT}/{name}".rstrip("/"), dict[str, int]()
        for each in self._under(name):
            parts = each.removeprefix(name).lstrip("/").split("/")
            for depth in range(min(len(parts), 2) + 1):
                entry = "/".join([folder, *parts[:depth]]) + "/" * (0 < depth < len(parts))
                sizes[entry] = sizes.get(entry, 0) + len(self.files[each])
        heading = f"The files and folders up to 2 levels deep in {folder}, with their characters:"
        return [heading, *(f"{size}\t{entry}" for entry, size in (sizes or {folder: 0}).items())]

    def _within_cap(self, lines: Sequence[str], advice: str) -> str:
        if len(whole := "\n".join(lines)) <= self.options.cap:
            return whole
        note = f"\n(Cut at {self.options.cap:,} characters. {advice})"
        return whole[: self.options.cap - len(note)] + note

    def show(self) -> str:
        return first(self._listing(""), self.options.cap) if self.files else ""

    def adopt(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            self.write(name, text)

    def recall(self, call: Call) -> str:
        views = (call("memory", command="view", path=f"{ROOT}/{name}")[0] for name in sorted(self.files))
        return "\n".join(line.partition("\t")[2] for view in views for line in view.split("\n"))

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        if not changes:
            return
        place: dict[str, Any] = {"path": f"{ROOT}/{self.main_file}"}
        if self.text:
            call("memory", command="delete", **place)
        room = min(self.options.cap // 2, self.options.store_cap)  # A view adds a number to each line.
        call("memory", command="create", file_text=newest(lines, room), **place)


def _name(path: str) -> str:
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise NotesRefusal(f"A path must start with {ROOT}.")
    return path.removeprefix(ROOT).strip("/")


def _numbered(lines: Sequence[str], start: int) -> list[str]:
    return [f"{number:6}\t{line}" for number, line in enumerate(lines, start)]
