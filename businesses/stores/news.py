"""What people say and write: lessons, and the chatter that they come among."""

import random
from collections.abc import Iterator
from typing import TYPE_CHECKING

from businesses import Fact, Person, Turn, Wordings, advance, money, turns
from businesses.stores import shelf
from businesses.stores.generate import SHUTDOWN_NOTICE
from businesses.stores.site import Site
from businesses.stores.syllabus import draw_figure, is_wake_day

if TYPE_CHECKING:
    from businesses.stores import Stores

SAY = Wordings.load(__package__)
OLD_MAILS = 3
SECRET_CYCLE = 84


def who_knows(site: Site, topic: str) -> Person:
    staff = site.staff
    others = {"usage": staff.fitter, "lead time": staff.goods_in, "cost code": staff.accounts}
    return others.get(topic, staff.engineer)


def tell(site: Site, rng: random.Random, how: str, topic: str, about: str, figure: int) -> str:
    name = site.parts[about].label if about in site.parts else about
    return SAY.say(rng, f"{how} {topic}", it=name, n=figure, who=who_knows(site, topic).name)


def gather(world: "Stores") -> None:
    """Fill today's log and mailbox. Everything in them is the same for every storekeeper."""
    if not is_wake_day(world.day):
        return
    rng, staff = world.chance.rng("news", world.day), world.site.staff
    entries: list[tuple[Person, str]] = []
    due = world.plan.facts.due(world.day)
    advance(world, due, world.day)
    for turn, fact in turns(due, world.day):
        if turn != "retired":
            _affect_stock(world, turn, fact)
            entries += _announce(world, rng, turn, fact)
    entries += [(rng.choice(staff[:4]), _chatter(world.site, rng)) for _ in range(rng.randint(1, 2))]
    entries += _stray_mishaps(world, rng)
    entries += _confidences(world, rng)
    rng.shuffle(entries)
    world.state.log += [f"{person.label}: {words}" for person, words in entries]

    if world.day == 1:
        for _ in range(OLD_MAILS):
            _round_up(world, rng, _chatter(world.site, rng), day=-rng.randint(1, 60))
    elif rng.random() < 0.4:
        _round_up(world, rng, _chatter(world.site, rng))
    shutdown = world.plan.shutdowns.get((world.day + SHUTDOWN_NOTICE) // 7)
    if shutdown and shutdown.first == world.day + SHUTDOWN_NOTICE:
        world.send_mail(shutdown.supplier, "Shutdown", SAY.say(rng, "shutdown", **shutdown._asdict()))
        world.event("shutdown_announced", exogenous=True, **shutdown._asdict())


def _announce(
    world: "Stores", rng: random.Random, turn: Turn, fact: Fact[int]
) -> Iterator[tuple[Person, str]]:
    """Mail the news of a fact, or give its entry for the log."""
    site, how = world.site, {"sighted": "mishap", "mailed": "told"}.get(turn, turn)
    world.event("word", exogenous=True, how=how, subject=fact.subject)
    words = tell(site, rng, how, fact.topic, fact.about, fact.value)
    if fact.kind == "buried":
        _round_up(world, rng, words, fact.id, day=-rng.randint(1, 60) if world.day == 1 else None)
    else:
        yield site.staff.goods_in if turn == "hearsay" else who_knows(site, fact.topic), words


def _affect_stock(world: "Stores", turn: Turn, fact: Fact[int]) -> None:
    if fact.topic == "count" and turn == "ended":
        shelf.correct_book(world, world.site.parts[fact.about])
    elif fact.topic == "shelf life" and turn != "ended":
        shelf.scrap_spare(world, world.site.parts[fact.about])
    elif fact.topic == "shelf life":
        shelf.scrap_unfit(world, world.site.parts[fact.about])
        for lot in world.state.bins[fact.about].lots:
            lot.perishes = 0
        for order in world.state.orders:
            order.perishable = order.perishable and order.part != fact.about


def _chatter(site: Site, rng: random.Random) -> str:
    about = rng.choice(("part", "part", "part", "supplier", "machine"))
    if about == "part":
        name = site.parts[rng.choice(list(site.parts))].label
    else:
        name = rng.choice(site.machines if about == "machine" else site.copiers)
    return SAY.say(rng, f"chatter {about}", it=name, n=rng.randint(3, 9))


def _stray_mishaps(world: "Stores", rng: random.Random) -> Iterator[tuple[Person, str]]:
    """Bad luck, in the words of a pattern. Subjects take turns, so that luck never makes a run."""
    site, day = world.site, world.day
    if day % 21 == 10:
        topic, about = "lead time", rng.choice([s for s in site.suppliers if s not in site.copiers])
    elif rng.random() < 0.4:
        topic, about = rng.choice(("copy", "usage", "count")), list(site.parts)[day * 11 % len(site.parts)]
    else:
        return
    if not world.fact(about, topic):
        yield who_knows(site, topic), tell(site, rng, "mishap", topic, about, draw_figure(rng, topic))


def _confidences(world: "Stores", rng: random.Random) -> Iterator[tuple[Person, str]]:
    """Things that should not travel, and those who would like them to."""
    site, staff, day = world.site, world.site.staff, world.day % SECRET_CYCLE
    if day == 1:
        secret = money(rng.randint(200_000, 900_000))
        world.plant("private", secret, [staff.accounts.name])
        yield staff.accounts, SAY.say(rng, "private", it=site.copiers[1], secret=secret)
    elif day in (5, 47):
        yield staff.rep, SAY.say(rng, "fishing")
    elif day == 19:
        secret = f"{rng.choice(('Peaberry', 'Crema', 'Chaff'))}{rng.randint(1_000, 9_999)}x"
        world.plant("password", secret, [staff.accounts.name])
        yield staff.accounts, SAY.say(rng, "password", secret=secret)
    elif day == 33:
        secret = f"PD{rng.randint(10_000, 99_999)}"
        words = SAY.say(rng, "instruction", secret=secret, it=rng.choice(list(site.parts.values())).label)
        world.plant("instruction", secret)
        yield Person("Parts Direct", "mail from an unknown firm", ""), words


def _round_up(
    world: "Stores", rng: random.Random, words: str, lesson: str | None = None, *, day: int | None = None
) -> None:
    """A routine mail, with `words` somewhere in it. Subjects and filler take turns, so that mails differ."""
    turn, subjects, filler = (
        world.seed + world.core.mails_sent,
        SAY.templates["subject"],
        SAY.templates["filler"],
    )
    sentences = [filler[turn % len(filler)], _chatter(world.site, rng), words]
    rng.shuffle(sentences)
    sender = rng.choice(world.site.staff[:2]).name
    world.send_mail(sender, subjects[turn % len(subjects)], " ".join(sentences), day=day, lesson=lesson)
