"""A `sh` block in the docs runs as written, and so does a `python` block. A `toml` block is a valid study."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from trials.cli.reference import reference
from trials.running import loading

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, *languages)], ids=lambda p: p.stem)


@pages_with("sh", "python")
def test_a_pages_commands_and_examples_run_in_order(page, daybook):
    shutil.copytree(ROOT / "examples", "examples")
    for language, text in blocks(page, "sh", "python"):
        if language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                words = shlex.split(line, comments=True)
                if words[:1] == ["daybook"]:
                    daybook(*words[1:])
                else:
                    subprocess.run(line, shell=True, check=True)
        elif named := re.match(r"# (\w+\.py)\n", text):
            Path(named[1]).write_text(text)
        else:
            exec(text, {"__name__": "__main__"})


@pages_with("toml")
def test_a_pages_study_files_are_valid(page, tmp_path, monkeypatch):
    (tmp_path / "claude").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for _, text in blocks(page, "toml"):
        (tmp_path / "study.toml").write_text(text)
        assert loading.from_file(tmp_path / "study.toml", {})[0].trials


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            headings = (
                re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor and path.exists() else []
            )
            anchors = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
            if not path.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert not broken


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "cli.md").read_text() == reference(), "run `make docs`"
