"""Plays a world in memory, with no run folder: for baselines, regret, `check` and tests."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from businesses import Business, Settings
from memory import Options, Strategy, Waking
from memory.coached import Coached
from memory.none import NoNotes
from trials.play import scripted
from trials.play.host import Host, Serve, needs_host, rehearsing
from trials.play.private_folder import Contents
from trials.play.scripted import STEADY, Character, Player, take_wake
from trials.play.spec import Baselines
from trials.play.wake import NO_NOTES, Wake


def state_hash(saved: bytes) -> str:
    return blake2b(saved, digest_size=8).hexdigest()


def waking(world: Business[Any], strategy: type[Strategy], host: Host | None = None) -> Waking:
    """The true lessons are the answers, so no strategy but the coach's is told them."""
    lessons = world.coaching() if strategy is Coached else ()
    if not host:
        return Waking(world.day, lessons)
    return Waking(world.day, lessons, world.brief(), world.situation(), host.services)


def open_wake(
    world: Business[Any],
    strategy: type[Strategy],
    options: Options,
    files: dict[str, str],
    folder: Contents | None = None,
    serve: Serve | None = None,
) -> Wake:
    """With no `serve`, any services are only a rehearsal's. A closed wake's host has the new folder."""
    if not needs_host(strategy):
        return Wake(world, strategy(options, files, waking(world, strategy)))
    host = Host(strategy, serve or rehearsing(strategy), folder)
    told = waking(world, strategy, host)
    return Wake(world, host.build(lambda files: strategy(options, files or {}, told), files), host)


def wakes(
    world: Business[Any], player: Player, strategy: type[Strategy] = NoNotes, character: Character = STEADY
) -> Iterator[Wake]:
    """Play to the end, and give each wake once it has closed."""
    files: dict[str, str] = {}
    options, folder = strategy.options_type(), None
    while not world.finished:
        wake = open_wake(world, strategy, options, files, folder)
        take_wake(wake, player, character)
        files, folder = wake.notes.files, wake.host.contents if wake.host else None
        yield wake


def blind_wake(world: Business[Any], player: Player) -> Wake:
    """One wake by a player that needs neither notes nor the situation's text."""
    wake = Wake(world, NO_NOTES, unseen=True)
    take_wake(wake, player)
    world.log.collect()
    return wake


def play_on(world: Business[Any], player: Player, until: int | None = None) -> int:
    """The outcome if `player` takes every wake from here up to day `until`, or to the end."""
    while world.day <= min(until or world.settings.days, world.settings.days):
        blind_wake(world, player)
    return world.outcome()


def baselines(business: type[Business[Any]], seed: int, settings: Settings) -> Baselines:
    idle = play_on(business(seed, settings).unassessed(), scripted.idle)
    expert = play_on(business(seed, settings).unassessed(), scripted.expert) if business.expert else None
    return Baselines(idle, expert, business.least_lead)
