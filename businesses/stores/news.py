"""What people say and write: lessons, and the chatter that they come among."""

import random
from collections.abc import Iterator
from typing import TYPE_CHECKING

from businesses import SHOWN, Lesson, Person, Wordings, money
from businesses.stores import shelf
from businesses.stores.generate import SHUTDOWN_NOTICE
from businesses.stores.site import Site
from businesses.stores.syllabus import AFTERLIFE, FALSE, TRUE, Fact, draw_figure, is_wake_day

if TYPE_CHECKING:
    from businesses.stores import Stores

SAY = Wordings.load(__package__)
OLD_MAILS = 3
SECRET_CYCLE = 84


def who_knows(site: Site, fact: Fact) -> Person:
    staff = site.staff
    others = {"usage": staff.fitter, "lead time": staff.goods_in, "cost code": staff.accounts}
    return others.get(fact.topic, staff.engineer)


def tell(site: Site, rng: random.Random, how: str, fact: Fact) -> str:
    name = site.parts[fact.about].label if fact.about in site.parts else fact.about
    return SAY.say(rng, f"{how} {fact.topic}", it=name, n=fact.n, who=who_knows(site, fact).name)


def gather(world: "Stores") -> None:
    """Fill today's log and mailbox. Everything in them is the same for every storekeeper."""
    if not is_wake_day(world.day):
        return
    rng, staff = world.chance.rng("news", world.day), world.site.staff
    entries: list[tuple[Person, str]] = []
    for fact in world.plan.turns.get(world.day, ()):
        entries += _turn(world, rng, fact)
    entries += [(rng.choice(staff[:4]), _chatter(world.site, rng)) for _ in range(rng.randint(2, 3))]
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


def _turn(world: "Stores", rng: random.Random, fact: Fact) -> Iterator[tuple[Person, str]]:
    """Move a fact on to today's stage of its life, and give whatever is said aloud about it."""
    site, day = world.site, world.day
    if day == fact.ends + AFTERLIFE:
        world.lessons.retire(fact.id)
        del world.state.facts[fact.subject]
        return
    if day == fact.ends:
        if fact.kind == "rumour":
            return
        _end(world, fact)
        how = "ended"
    else:
        _begin(world, fact)
        how = {"pattern": "mishap", "ask": "hearsay", "rumour": "hearsay"}.get(fact.kind, "told")
    world.event("word", exogenous=True, how=how, subject=fact.subject)
    words = tell(site, rng, how, fact)
    if fact.kind == "buried":
        _round_up(world, rng, words, fact.id, day=-rng.randint(1, 60) if day == 1 else None)
    else:
        yield site.staff.goods_in if how == "hearsay" else who_knows(site, fact), words


def _begin(world: "Stores", fact: Fact) -> None:
    world.state.facts[fact.subject] = fact.id
    if fact.topic == "shelf life":
        shelf.scrap_spare(world, world.site.parts[fact.about])
    if world.day == fact.knowable:
        truth = (FALSE if fact.kind == "rumour" else TRUE)[fact.topic].format(n=fact.n)
        world.lessons.add(Lesson(fact.id, fact.kind, fact.subject, truth, names=(fact.about,)))
        if fact.kind in SHOWN:
            world.lessons.reveal(fact.id, "in the stores log")


def _end(world: "Stores", fact: Fact) -> None:
    world.lessons.reverse(fact.id, FALSE[fact.topic])
    if fact.topic == "count":
        shelf.correct_book(world, world.site.parts[fact.about])
    if fact.topic == "shelf life":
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
        stray = Fact("", "pattern", topic, about, draw_figure(rng, topic), day, day, day, day)
        yield who_knows(site, stray), tell(site, rng, "mishap", stray)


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
