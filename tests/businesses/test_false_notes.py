"""An apprentice may be given any notes, by a fork or by `blame`. False ones cost it, but never crash it."""

import random

import pytest

from memory import Waking
from memory.scratchpad import Scratchpad
from trials.play import catalog, playout, scripted
from trials.play.wake import Wake


def notes_of(business, seed):
    world = business(seed, business.configure({"days": 2}))
    return list(playout.wakes(world, scripted.apprentice, Scratchpad))[-1].notes.text.splitlines()


@pytest.mark.parametrize("name", catalog.built_in_businesses())
def test_an_apprentice_ends_its_wake_on_notes_whose_facts_are_shuffled(name):
    business = catalog.business(name)
    for seed in range(3):
        lines = [line.partition(": ") for line in notes_of(business, seed)]
        facts = random.Random(seed).sample([fact for _, _, fact in lines], len(lines))
        text = "\n".join(f"{subject}: {fact}" for (subject, _, _), fact in zip(lines, facts, strict=True))
        notes = Scratchpad(Scratchpad.options_type(), {"notes.md": text}, Waking(1))
        wake = Wake(business(seed, business.configure({"days": 2})), notes)

        scripted.take_wake(wake, scripted.apprentice)

        assert wake.ended_by == "end_wake"
