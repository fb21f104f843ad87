"""A workspace of files, with skills in the Agent Skills format."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import yaml

from memory.contract import Call, NotesRefusal, Options, Strategy, newest

SKILL_FILE = "SKILL.md"
_FRONT_MATTER = re.compile(r"---\r?\n(.{0,4000}?)\r?\n---(?:\r?\n|$)", re.DOTALL)
_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_OWN_SKILL = (
    "---\nname: this-job\ndescription: What I have learned of this job. Open it at every wake.\n---\n"
)


class SkillOptions(Options):
    index: Literal["shown", "asked"] = "shown"


def _describe(path: str, text: str) -> tuple[str, str]:
    """A skill's name and description, or a refusal that says how to write them."""
    match = _FRONT_MATTER.match(text)
    try:
        fields = yaml.load(match[1], yaml.BaseLoader) if match else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two, for a bad \U escape.
        fields = None
    name, description = (
        (fields.get("name"), fields.get("description")) if isinstance(fields, dict) else (None, None)
    )
    if not (isinstance(name, str) and isinstance(description, str) and 0 < len(description) <= 1024):
        raise NotesRefusal(
            f"{path} must begin with YAML between two lines of ---, with a name and a description of at most "
            "1,024 characters. Put quotes round a description that has a colon in it."
        )
    if not _NAME.fullmatch(name):
        raise NotesRefusal(f"The name in {path} must be lower-case words joined by dashes.")
    # YAML reads the escapes for an emoji as two surrogates, which cannot be stored.
    description = description.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return name, " ".join(description.split())


class Skills(Strategy):
    """A lasting workspace of files and SKILL.md packages. Their index is shown, or must be asked for."""

    options_type = SkillOptions
    options: SkillOptions
    instructions = (
        "You will remember nothing of this wake at the next one, except your workspace: files of up to "
        f"{{store_cap}} characters in all. A skill is a file NAME/{SKILL_FILE} that begins with YAML front "
        "matter, between lines of ---, giving its `name` and a `description` of when to use it. Open a skill "
        "when its description fits the work in hand, and write or improve skills as you learn."
    )

    def list_workspace(self) -> str:
        """List your skills, with their descriptions, and your other files."""
        skills = [f"* {name} (skill): {description}" for name, (_, description) in self._skills().items()]
        others = [f"* {path} (file)" for path in sorted(self.files) if not path.endswith(f"/{SKILL_FILE}")]
        return "\n".join([*skills, *others]) or "The workspace is empty."

    def open_skill(self, name: str) -> str:
        """Read a skill."""
        if name not in (skills := self._skills()):
            raise NotesRefusal(f"There is no such skill. The skills are: {', '.join(skills) or 'none yet'}.")
        return self.files[skills[name][0]]

    def read_workspace_file(self, path: str) -> str:
        """Read a file of your workspace."""
        if path not in self.files:
            raise NotesRefusal("There is no such file. list_workspace lists them.")
        return self.files[path]

    def write_workspace_file(self, path: str, text: str) -> str:
        """Create or replace a file of your workspace. Empty text deletes it."""
        if text and path.rpartition("/")[2] == SKILL_FILE:
            name, _ = _describe(path, text)
            if path.split("/")[-2:-1] != [name]:
                raise NotesRefusal(f"The skill {name} must be in a file {name}/{SKILL_FILE}.")
            if (other := self._skills().get(name, (path,))[0]) != path:
                raise NotesRefusal(f"{other} already has that name.")
        self.write(path, text)
        return "Saved." if text else "Deleted."

    tools = (list_workspace, open_skill, read_workspace_file, write_workspace_file)

    def _skills(self) -> dict[str, tuple[str, str]]:
        """Each skill's path and description, by name."""
        paths = [path for path in sorted(self.files) if path.endswith(f"/{SKILL_FILE}")]
        return {name: (path, about) for path in paths for name, about in [_describe(path, self.files[path])]}

    def show(self) -> str:
        if self.options.index == "asked":
            return "(list_workspace shows what your workspace holds.)"
        index, more = self.list_workspace(), "\n(list_workspace shows the rest.)"
        return index if len(index) <= self.options.cap else index[: self.options.cap - len(more)] + more

    def adopt(self, files: Mapping[str, str]) -> None:
        """Each skill's folder takes the skill's name. A skill that is given alone gets such a folder."""
        moves = {}
        for path, text in files.items():
            if path.rpartition("/")[2] == SKILL_FILE:
                folder = path.removesuffix(SKILL_FILE)
                moves[folder] = f"{re.sub('[^/]+/$', '', folder)}{_describe(path, text)[0]}/"
        for path, text in files.items():
            folder = max((each for each in moves if path.startswith(each)), key=len, default="")
            try:
                self.write_workspace_file(moves.get(folder, "") + path.removeprefix(folder), text)
            except NotesRefusal as refusal:
                full = " Raise store_cap, or leave some files out." * ("over the limit" in str(refusal))
                raise NotesRefusal(f"{path}: {refusal}{full}") from None

    def recall(self, call: Call) -> str:
        index = self.show() if self.options.index == "shown" else call("list_workspace")[0]
        return "\n".join(
            call("open_skill", name=name)[0] if kind == "skill" else call("read_workspace_file", path=name)[0]
            for name, kind in re.findall(r"^\* (.+?) \((skill|file)\)", index, re.MULTILINE)
        )

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        if changes:
            text = _OWN_SKILL + newest(lines, self.options.store_cap - len(_OWN_SKILL))
            call("write_workspace_file", path=f"this-job/{SKILL_FILE}", text=text)
