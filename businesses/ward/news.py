"""How lessons reach the coordinator unasked: by word of mouth, by mail and in the logs."""

import random

from businesses import HEARSAY, SPOKEN, Lesson
from businesses.ward.generate import DEPARTMENTS, ROLES, SAY, hospital
from businesses.ward.state import Handover, Quirk, World, now, when
from businesses.ward.syllabus import SIGHTINGS, TERM, keys_of, new_quirks
from businesses.ward.topics import CUSTOMS, fact, subject

OLD_MAILS = 4
_GOSSIP = (*ROLES, "task")


def hand_over(world: World) -> None:
    handover = world.state.handover = Handover()
    rng = world.chance.rng("handover", now(world))
    _forget_the_discharged(world)
    for quirk in new_quirks(world):
        _introduce(world, rng, quirk)
    for quirk in list(world.state.quirks.values()):
        _develop(world, rng, quirk)
    for _ in range(3 + len(handover.remarks) // 2):
        _remark(world, rng, _chatter(world, rng, hedged=rng.random() < 0.1))
    for _ in range(OLD_MAILS if now(world) == 0 else int(rng.random() < 0.6)):
        _mail(world, rng, _chatter(world, rng))
    _fill_logs(world, rng)
    _confide(world, rng)
    rng.shuffle(handover.remarks)
    rng.shuffle(handover.mail)
    world.event("handover", exogenous=True, remarks=list(handover.remarks))


def statement(world: World, rng: random.Random, quirk: Quirk) -> str:
    meaning = quirk.topic if quirk.value else f"{quirk.topic}_over"
    usual_minutes = hospital(world.seed).rules.journeys.get(quirk.key)
    return SAY.say(rng, meaning, key=quirk.key, value=quirk.value, number=usual_minutes)


def _add_lesson(world: World, quirk: Quirk) -> None:
    heading = subject(quirk.topic, quirk.key)
    world.lessons.add(Lesson(quirk.id, quirk.kind, heading, fact(quirk.topic, quirk.value), _names(quirk)))


def _names(quirk: Quirk) -> tuple[str, ...]:
    """The words that any note on it would hold."""
    words = quirk.key.split()
    match quirk.topic:
        case "age":
            return (quirk.value,)
        case "escort":
            return (quirk.value, "escort")
        case "caller":
            return (quirk.patient.split()[-1], words[-1])
        case "task":
            return (words[-1], words[words.index("for") - 1])
        case "journey":
            return (words[0],)
    return (words[-1],)


def _introduce(world: World, rng: random.Random, quirk: Quirk) -> None:
    if quirk.kind == "pattern":
        return
    said = statement(world, rng, quirk)
    if quirk.kind in HEARSAY:
        who = hospital(world.seed).knowers[quirk.topic]
        said = f"{SAY.say(rng, 'hearsay', who=who)} {said}"
        if quirk.kind == "rumour":
            quirk.value = ""
        elif rng.random() < 0.5:
            about = {"bed": "bed {}", "route": "{} reports"}.get(quirk.topic, "{}").format(quirk.key)
            said = SAY.say(rng, "question", who=who, key=about)
    _add_lesson(world, quirk)
    if quirk.kind == "buried":
        quirk.mail = _mail(world, rng, said, quirk.id)
    else:
        _remark(world, rng, said)
    stated = quirk.topic in CUSTOMS and world.settings.house_rules == "stated"
    if stated or quirk.kind in SPOKEN:
        world.lessons.reveal(quirk.id)


def _develop(world: World, rng: random.Random, quirk: Quirk) -> None:
    age = now(world) - quirk.start
    if quirk.kind == "pattern" and age < SIGHTINGS:
        if quirk.topic == "nurse":
            world.state.handover.bank_log[quirk.key] = False
        else:
            world.state.handover.porters_log[quirk.key] = int(quirk.value) - rng.randint(0, 2)
        if age == SIGHTINGS - 1:
            _add_lesson(world, quirk)
            world.lessons.reveal(quirk.id, "third shift running in the log")
    elif quirk.turns == now(world):
        quirk.value = ""
        _remark(world, rng, statement(world, rng, quirk))
        world.lessons.reverse(quirk.id, fact(quirk.topic, ""))
    elif _spent(quirk, now(world)):
        _wind_up(world, rng, quirk)


def _spent(quirk: Quirk, shift: int) -> bool:
    """Customs last for good, and a patient's wishes until they leave."""
    if shift <= max(quirk.uses[-1], quirk.turns or 0):
        return False
    lasting = quirk.patient or quirk.topic in CUSTOMS
    return quirk.topic == "task" or (not lasting and shift >= quirk.start + TERM)


def _wind_up(world: World, rng: random.Random, quirk: Quirk) -> None:
    """A nurse is never offered again and a task runs out, but the end of anything else must be announced."""
    if quirk.value and quirk.topic not in ("nurse", "task"):
        quirk.value = ""
        (_mail if quirk.kind == "buried" else _remark)(world, rng, statement(world, rng, quirk))
    _retire(world, quirk)


def _retire(world: World, quirk: Quirk) -> None:
    del world.state.quirks[subject(quirk.topic, quirk.key)]
    world.lessons.retire(quirk.id)


def _forget_the_discharged(world: World) -> None:
    present = {"", *(patient.name for patient in world.state.patients)}
    for quirk in [quirk for quirk in world.state.quirks.values() if quirk.patient not in present]:
        _retire(world, quirk)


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
        keys = [key for key in keys if subject(topic, key) not in world.state.quirks]
    said = SAY.say(rng, f"{topic}_chatter", key=rng.choice(keys), **slots)
    return f"{SAY.say(rng, 'hearsay', who=hospital(world.seed).knowers[topic])} {said}" if hedged else said


def _mail(world: World, rng: random.Random, said: str, lesson: str | None = None) -> str:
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
    return mail.id


def _fill_logs(world: World, rng: random.Random) -> None:
    """Add ordinary entries, and mishaps that go round in turn so that they never make a pattern."""
    site, handover = hospital(world.seed), world.state.handover
    plain = [to for to in DEPARTMENTS if subject("journey", to) not in world.state.quirks]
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
