"""What the tests of the stores share."""

from businesses.stores import Stores
from trials.play import scripted
from trials.play.playout import wakes
from trials.play.wake import NO_NOTES, Wake


def stores(seed=0, **chosen):
    return Stores(seed, Stores.configure(chosen))


def seat(world):
    return Wake(world, NO_NOTES)


def played(world, player=scripted.expert, *how):
    for _ in wakes(world, player, *how):
        assert world.audit() == []
    return world
