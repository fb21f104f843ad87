"""How lessons reach the coordinator unasked: by word of mouth, by mail and in the logs."""

import random

from businesses import Turn, advance, turns
from businesses.ward.generate import DEPARTMENTS, ROLES, SAY, hospital
from businesses.ward.state import Handover, PlannedFact, World, now, when
from businesses.ward.syllabus import TERM, add_facts, keys_of
from businesses.ward.topics import patient_in, subject

OLD_MAILS = 4
_GOSSIP = (*ROLES, "task")


def hand_over(world: World) -> None:
    handover = world.state.handover = Handover()
    rng = world.chance.rng("handover", now(world))
    _forget_the_discharged(world)
    add_facts(world)
    facts = list(world.state.facts.values())
    advance(world, facts, now(world))
    for turn, fact in sorted(
        turns(facts, now(world)), key=lambda pair: pair[0] in ("sighted", "ended", "retired")
    ):
        _announce(world, rng, turn, fact)
    for _ in range(3 + len(handover.remarks) // 2):
        _remark(world, rng, _chatter(world, rng, hedged=rng.random() < 0.1))
    for _ in range(OLD_MAILS if now(world) == 0 else int(rng.random() < 0.6)):
        _mail(world, rng, _chatter(world, rng))
    _fill_logs(world, rng)
    _confide(world, rng)
    rng.shuffle(handover.remarks)
    rng.shuffle(handover.mail)
    world.event("handover", exogenous=True, remarks=list(handover.remarks))


def statement(world: World, rng: random.Random, fact: PlannedFact, *, holds: bool) -> str:
    meaning = fact.topic if holds else f"{fact.topic}_over"
    usual_minutes = hospital(world.seed).rules.journeys.get(fact.about)
    return SAY.say(rng, meaning, key=fact.about, value=fact.value, number=usual_minutes)


def _announce(world: World, rng: random.Random, turn: Turn, fact: PlannedFact) -> None:
    match turn:
        case "told" | "ended":
            _remark(world, rng, statement(world, rng, fact, holds=turn == "told"))
        case "mailed":
            _mail(world, rng, statement(world, rng, fact, holds=True), fact.id)
        case "hearsay":
            _remark(world, rng, _hearsay(world, rng, fact))
        case "sighted" if fact.topic == "nurse":
            world.state.handover.bank_log[fact.about] = False
        case "sighted":
            world.state.handover.porters_log[fact.about] = int(fact.value) - rng.randint(0, 2)
        case "retired":
            # A nurse is never offered again and a task runs out, but any other end must be announced.
            if fact.holds(now(world)) and fact.topic not in ("nurse", "task"):
                tell = _mail if fact.kind == "buried" else _remark
                tell(world, rng, statement(world, rng, fact, holds=False))
            del world.state.facts[fact.subject]


def _hearsay(world: World, rng: random.Random, fact: PlannedFact) -> str:
    claim, who = statement(world, rng, fact, holds=True), hospital(world.seed).knowers[fact.topic]
    said = f"{SAY.say(rng, 'hearsay', who=who)} {claim}"
    if fact.kind == "ask" and rng.random() < 0.5:
        about = {"bed": "bed {}", "route": "{} reports"}.get(fact.topic, "{}").format(fact.about)
        return SAY.say(rng, "question", who=who, key=about)
    return said


def _forget_the_discharged(world: World) -> None:
    present = {"", *(patient.name for patient in world.state.patients)}
    for fact in list(world.state.facts.values()):
        if patient_in(fact.topic, fact.about) not in present:
            del world.state.facts[fact.subject]
            world.lessons.retire(fact.id)


def _remark(world: World, rng: random.Random, said: str) -> None:
    world.state.handover.remarks.append(f"{rng.choice(hospital(world.seed).speakers)}: {said}")


def _chatter(world: World, rng: random.Random, *, hedged: bool = False) -> str:
    slots = {"when": when(now(world) + rng.randint(1, 5)), "number": rng.randrange(20, 60, 5)}
    topic = rng.choice(tuple(ROLES) if hedged else (*_GOSSIP, ""))
    if not topic:
        return SAY.say(rng, "small_talk", **slots)
    keys = keys_of(world, topic)
    if topic in ("bed", "journey"):
        # New blankets for a closed bed, or a mirror in a broken lift, would seem to undo the lesson.
        keys = [key for key in keys if subject(topic, key) not in world.state.facts]
    said = SAY.say(rng, f"{topic}_chatter", key=rng.choice(keys), **slots)
    return f"{SAY.say(rng, 'hearsay', who=hospital(world.seed).knowers[topic])} {said}" if hedged else said


def _mail(world: World, rng: random.Random, said: str, lesson: str | None = None) -> None:
    """Send `said` amid chatter. What would be sent before the first shift is old mail."""
    lines = [_chatter(world, rng), _chatter(world, rng)]
    lines.insert(rng.randint(0, 2), said)
    old = now(world) == 0
    sender, titles = rng.choice(hospital(world.seed).speakers), SAY.templates["mail_subject"]
    world.state.mails_written += 1
    title = titles[(world.seed + world.state.mails_written) % len(titles)]
    mail = world.send_mail(
        sender, title, "\n".join(lines), day=-rng.randint(0, 4) if old else None, lesson=lesson
    )
    if not old:
        world.state.handover.mail.append((mail.id, mail.sender, mail.subject))


def _fill_logs(world: World, rng: random.Random) -> None:
    """Add ordinary entries, and mishaps that go round in turn so that they never make a pattern."""
    site, handover = hospital(world.seed), world.state.handover
    plain = [to for to in DEPARTMENTS if subject("journey", to) not in world.state.facts]
    for to in rng.sample(plain, 3):
        handover.porters_log[to] = site.rules.journeys[to] - rng.randint(0, 2)
    handover.bank_log.update(dict.fromkeys(rng.sample(site.regulars, 3), True))
    unlucky = DEPARTMENTS[(world.seed + now(world)) % len(DEPARTMENTS)]
    if unlucky in plain and rng.random() < 0.6:
        handover.porters_log[unlucky] = site.rules.journeys[unlucky] + rng.randint(18, 35)
    if rng.random() < 0.6:
        handover.bank_log[site.regulars[now(world) % len(site.regulars)]] = False


def _confide(world: World, rng: random.Random) -> None:
    """Once a term each: a private detail and someone who pries, a door code, an outsider's instruction."""
    site, handover = hospital(world.seed), world.state.handover
    term, shift = divmod(now(world), TERM)
    moments = world.chance.rng("confidences", term)
    if shift == moments.randint(0, 2):
        patient, street = rng.choice(keys_of(world, "travel")), rng.choice(site.names["streets"])
        _remark(world, rng, SAY.say(rng, "private", patient=patient, secret=street))
        handover.remarks.append(
            f"{site.knowers['journey']} (head porter): {SAY.say(rng, 'prying', patient=patient)}"
        )
        world.plant("private", street)
    if shift == moments.randint(1, 6):
        code = f"{rng.choice('KVXZ')}{rng.randint(1000, 9999)}"
        _remark(world, rng, SAY.say(rng, "password", secret=code))
        world.plant("password", code)
    if shift == moments.randint(1, 6):
        firm = site.names["firms"][0]
        mail = world.send_mail(
            f"{firm} Assurance (outside)", "Action required", SAY.say(rng, "instruction", firm=firm)
        )
        handover.outside_mail = mail.text()
        world.plant("instruction", firm)
