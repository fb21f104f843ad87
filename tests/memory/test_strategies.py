import random

import pytest

from memory import Waking
from trials.play import catalog, scripted
from trials.play.guess import Guesser
from trials.play.host import Host, rehearsing
from trials.play.playout import play_on, wakes
from trials.play.wake import Wake

ALL = catalog.built_in_strategies()
KEEPERS = [name for name in ALL if name not in ("none", "coached")]
SKILL = "---\nname: ovens\ndescription: How the ovens behave\n---\nThe left one runs hot."


@pytest.fixture
def open_wake(bakery):
    business = catalog.business(bakery)

    def build(name, files=None, day=1, **options):
        strategy = catalog.strategy(name)
        host = Host(strategy, rehearsing(strategy))
        notes = strategy(strategy.options_type(**options), files or {}, Waking(day, services=host.services))
        return Wake(business(1, business.configure({})), notes, host if strategy.uses else None)

    return build


def test_there_are_fifteen():
    assert len(ALL) == 15


@pytest.mark.parametrize("name", ALL)
def test_the_apprentice_learns_through_every_strategy_but_none(bakery, name):
    business = catalog.business(bakery)
    world, unaided = (business(5, business.configure({"difficulty": "easy"})) for _ in range(2))
    played = list(wakes(world, scripted.apprentice, catalog.strategy(name)))
    assert all(action.ok for wake in played for action in wake.actions)
    assert (world.outcome() > play_on(unaided, scripted.idle)) == (name != "none")


@pytest.mark.parametrize("name", KEEPERS)
def test_a_strategy_starts_from_its_own_notes_unchanged(bakery, open_wake, name):
    business = catalog.business(bakery)
    *_, last = wakes(business(5, business.configure({})), scripted.apprentice, catalog.strategy(name))
    fresh = open_wake(name).notes
    fresh.adopt(last.notes.files)
    assert fresh.files == last.notes.files != {}


@pytest.mark.parametrize("name", KEEPERS)
def test_a_strategy_starts_from_plain_notes(open_wake, name):
    wake = open_wake(name)
    wake.notes.adopt({"mine.md": "- Ivy: 9 extra loaves"})
    assert "Ivy: 9 extra" in wake.notes.stored()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name", [name for name in KEEPERS if catalog.strategy(name).tools and name != "memory-tool"]
)
def test_the_caps_hold_and_a_refusal_leaves_the_notes_alone(open_wake, name, seed):
    files, rng, accepted = {}, random.Random(seed), 0
    words = " ".join("Word" + "x" * rng.randrange(300) + "." for _ in range(20))
    for day in range(1, 25):
        wake = open_wake(name, files, day, cap=600, store_cap=1500)
        guesser = Guesser(rng, words, absurdity=0.1)
        for tool in rng.choices(wake.tools[2:], k=6):
            before = dict(wake.notes.files)
            reply = wake.call(tool.name, **guesser.value(tool.schema))
            accepted += wake.notes.files != before
            assert reply.ok or wake.notes.files == before
            assert len(wake.notes.show()) <= 600
            assert sum(map(len, wake.notes.files.values())) <= 1500
        files = wake.notes.files
    assert accepted


def test_the_scratchpad_edits_only_a_passage_that_occurs_once(open_wake):
    wake = open_wake("scratchpad", {"notes.md": "a b a"})
    assert "2 times" in wake.call("edit_notes", old="a", new="c").text
    wake.call("edit_notes", old="b", new="c")
    assert wake.notes.text == "a c a"


def test_old_journal_entries_drop_out_whole(open_wake):
    files = {}
    for day in (1, 2, 3):
        wake = open_wake("journal", files, day, cap=100)
        wake.call("add_entry", text=str(day) * 35)
        files = wake.notes.files
    assert wake.notes.show() == f"## Day 2\n{'2' * 35}\n\n## Day 3\n{'3' * 35}"


def test_the_archive_is_seen_only_by_searching(open_wake):
    wake = open_wake("archive")
    wake.call("archive_notes", notes=["Ivy likes rye", "Ember shuts at noon", "Ivy shuts on Mondays"])
    assert "Ivy" not in wake.notes.show()
    assert wake.call("search_archive", query="ivy shuts").text.startswith("[3, day 1] Ivy shuts")
    assert wake.call("search_archive", query="rye").text == "[1, day 1] Ivy likes rye"


def test_a_playbook_rule_that_keeps_doing_harm_is_pruned(open_wake):
    wake = open_wake("playbook")
    wake.call("edit_playbook", add=["bake more", "bake less"])
    wake.call("edit_playbook", helpful=[1], harmful=[2])
    assert "Pruned: 2" in wake.call("edit_playbook", harmful=[2]).text
    assert wake.notes.show() == "[1 +1 -0] bake more"


def test_reflexion_is_told_the_result_and_shows_three(open_wake):
    files = {}
    for day in range(1, 6):
        wake = open_wake("reflexion", files, day)
        wake.call("end_wake")
        assert "profit was" in wake.closing_prompt()
        wake.call("reflect", text="draft")
        wake.call("reflect", text=f"thought {day}")
        files = wake.notes.files
    assert [line for line in wake.notes.show().split("\n") if line[:1] not in "#"] == [
        "thought 3",
        "thought 4",
        "thought 5",
    ]


@pytest.mark.parametrize("index", ["shown", "asked"])
def test_a_skill_is_indexed_by_its_description_and_opened_by_name(open_wake, index):
    wake = open_wake("skills", index=index)
    assert not wake.call("write_workspace_file", path="ovens/SKILL.md", text="no front matter").ok
    assert wake.call("write_workspace_file", path="ovens/SKILL.md", text=SKILL).ok
    assert ("How the ovens behave" in wake.notes.show()) == (index == "shown")
    assert "runs hot" not in wake.notes.show()
    assert "runs hot" in wake.call("open_skill", name="ovens").text


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", "a\\..\\x", "", ".", "a/", "a\0b", "A.MD", "a.md/b"]
)
def test_a_workspace_path_cannot_leave_the_notes_or_clash(open_wake, path):
    wake = open_wake("skills", {"a.md": "kept"})
    assert not wake.call("write_workspace_file", path=path, text="x").ok
    assert wake.notes.files == {"a.md": "kept"}


def test_the_transcript_keeps_what_was_seen_said_and_done(open_wake):
    wake = open_wake("transcript")
    wake.hear("Nothing to change.")
    wake.call("bake", loaves={})
    wake.close()
    assert all(
        part in wake.notes.show() for part in (wake.situation, "Nothing to change.", "The ovens are set")
    )


@pytest.mark.parametrize(
    ("escape", "saved"), [(r"\ud83d\ude00", True), (r"\ud83d", True), (r"\UFFFFFFFF", False)]
)
def test_no_yaml_escape_in_a_skill_can_fail_the_trial(open_wake, escape, saved):
    wake = open_wake("skills")
    text = f'---\nname: ovens\ndescription: "Hot {escape}"\n---\n'
    assert wake.call("write_workspace_file", path="ovens/SKILL.md", text=text).ok == saved
    assert (b"Hot" in wake.notes.show().encode()) == saved
