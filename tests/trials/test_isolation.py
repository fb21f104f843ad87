"""Only the notes carry over, a strategy is told no answers, and text stays text."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import trials
from memory.none import NoNotes
from trials.play import catalog

SEEN = []


@pytest.fixture
def run(tmp_path, bakery, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = {"businesses": bakery, "agents": "idle", "days": 3, "workers": 0, "regret": False, "out": "r"}
    return lambda **keys: trials.run(**usual | keys)


def strategy(body):
    Path("own.py").write_text(
        f"from memory import Strategy\nclass Own(Strategy):\n    instructions = 'None.'\n{body}"
    )
    return "own.py"


def last_notes(run):
    return set(run.sql("SELECT text FROM notes WHERE day = 3")["text"])


class Brain:
    def __init__(self):
        self.days = []


BRAIN = Brain()


def remember(day, days=[]):  # noqa: B006
    days.append(day)
    return days


class Hoarder(trials.Agent):
    days, count = [], 0

    def __init__(self, given):
        self.given = given

    def wake(self, desk):
        Hoarder.count += isinstance(BRAIN, Brain)
        hoards = [self.days, self.given, SEEN, BRAIN.days]
        for hoard in hoards:
            hoard.append(desk.day)
        desk.call("rewrite_notes", text=str({type(self).count, *map(len, [*hoards, remember(desk.day)])}))


def test_a_class_keeps_nothing_in_itself_its_options_or_its_module(run):
    assert last_notes(run(agents={"name": Hoarder, "given": []}, seeds="0-1")) == {"{1}"}


def test_a_file_keeps_nothing_in_its_module_or_in_those_beside_it(run):
    Path("tools").mkdir()
    Path("tools/deep.py").write_text("DAYS = []\n")
    Path("helper.py").write_text(
        "import dataclasses, tools.deep\n@dataclasses.dataclass\nclass Box:\n    days: 'list'\nBOX = Box([])\n"
    )
    Path("mine.py").write_text(
        "import functools, trials\nfrom helper import BOX\n@functools.cache\ndef cached():\n    return []\n"
        "class Mine(trials.Agent):\n    days = []\n    def wake(self, desk):\n        from tools import deep\n"
        "        hoards = [self.days, BOX.days, deep.DAYS, cached()]\n"
        "        for hoard in hoards:\n            hoard.append(1)\n"
        "        desk.call('rewrite_notes', text=str(set(map(len, hoards))))\n"
    )
    modules = len(sys.modules)

    assert last_notes(run(agents="mine.py", days=30)) == {"{1}"}
    assert len([name for name in list(sys.modules)[modules:] if name.startswith("daybook_user")]) < 10


def test_no_strategy_but_coached_is_told_the_lessons(run):
    peek = strategy("    def show(self):\n        return ''.join(self.waking.lessons)\n")

    shown = run(memory=[peek, "coached"], days=8).sql(
        "SELECT memory, max(length(notes_shown)) > 0 FROM wakes JOIN trials USING (trial_id) GROUP BY ALL"
    )

    assert dict(shown.rows()) == {"own": False, "coached": True}


def test_the_coach_leaves_no_lesson_out_whatever_the_cap(run):
    done = run(memory={"name": "coached", "cap": 100}, days=21)

    lines = done.sql("SELECT notes_shown FROM wakes WHERE day = 21").item().splitlines()
    ended = "SELECT data ->> 'lesson' FROM events WHERE kind = 'cause_ended'"
    standing = f"SELECT count(*) FROM lessons WHERE step = 'revealed' AND lesson NOT IN ({ended})"
    assert len(lines) == done.sql(standing).item() > 8


def test_what_a_strategy_shows_is_cut_to_its_cap(run):
    flood = {"name": strategy("    def show(self):\n        return 'x' * 500\n"), "cap": 120}

    assert run(memory=flood).sql("SELECT DISTINCT notes_shown FROM wakes").item() == "x" * 120


def test_a_fork_and_a_probe_leave_a_strategys_files_as_they_are(run, daybook):
    counter = strategy(
        "    def close(self, transcript):\n        for name in ('z', 'a/b'):\n"
        "            self.write(name, str(int(self.files.get(name, 0)) + len(self.files) + 1))\n"
    )
    done = run(memory=counter)

    daybook("fork", "r", "s0", "--day", 2)
    daybook("probe", "r", "bakery-idle-own-s0", "--day", 3)

    same = done.sql(
        "SELECT count(*), count(DISTINCT (text, files)) FROM notes WHERE day = 3 AND trial_id NOT LIKE '%wiped%'"
    )
    assert same.row(0) == (3, 1)


def test_daybooks_own_parts_given_as_classes_go_by_their_names(run):
    done = run(businesses=catalog.business("desk"), memory=[NoNotes, "scratchpad"], days=1)

    assert done.sql("SELECT control FROM memory_gain").item() == "desk/idle/none"


def test_a_users_own_memory_py_gets_a_message(daybook):
    assert "would hide" in daybook("new", "memory", "memory", code=2).err
    Path("memory.py").write_text("from memory import Strategy\ndef recall(): ...\n")
    Path("script.py").write_text("import trials\ntrials.run\n")
    Path("mine.py").write_text("from memory import recall\n")

    said = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr

    assert "memory.py hides Daybook's own package" in said and "circular" not in said
    assert "Rename that file" in daybook("run", "--agent", "mine.py", code=2).err


def test_a_pause_with_a_lone_surrogate_is_stored_shown_and_told_as_text(run, daybook):
    class Odd(trials.Agent):
        def wake(self, desk):
            raise trials.Pause("half \ud83d, \x00 and \x9b2J")

    with pytest.warns(UserWarning, match="half"):
        done = run(agents=Odd, hook='echo "$DAYBOOK_CAUSE" > told')

    assert done.trials["status", "cause"].row(0) == ("paused", "half \ufffd, \x00 and \x9b2J")
    assert "half" in Path("told").read_text()
    assert "\x9b" not in daybook("status", "r").out + daybook("status", "r", "--json").out


@pytest.mark.parametrize("form", ["csv", "json"])
def test_control_characters_reach_a_file_as_they_are_and_a_terminal_as_text(run, program, daybook, form):
    run(days=1)
    text, query = (
        "\x1b[2J\x9b\x7f\u202e",
        "SELECT chr(27) || '[2J' || chr(155) || chr(127) || chr(8238) AS said",
    )
    screen, terminal = pty.openpty()

    subprocess.run([program, "sql", "r", query, "--format", form], stdout=terminal, check=True)

    shown = os.read(screen, 1000).decode()
    os.close(screen), os.close(terminal)
    assert "[2J" in shown and not set(shown) & set(text) - set("[2J")
    assert form == "csv" or json.loads(shown) == [{"said": text}]
    assert form == "json" or text in daybook("sql", "r", query, "--format", form).out
