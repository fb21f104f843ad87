"""The buyer's simulated colleagues, and what each can tell."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from businesses import Chance, Knowledge, Person, Wordings, full_names, mentions
from businesses.packing.catalogue import ITEMS
from businesses.packing.generate import World, plan_of

SAY = Wordings.load(__package__)

HAND_QUESTION = "Which hand should this line be built in?"
_ROLES = {
    "owner": "approvals",
    "accountant": "credit checks on vendors",
    "engineer": "the specification and the site",
    "production lead": "how the line will be worked",
    "storekeeper": "where deliveries go",
}
_GIVEN = "Amara Bryn Carys Dev Esme Farid Greta Hugo Imani Jonas Keiko Luis Mina Noor Otto Priya"
_FAMILY = "Abara Brandt Costa Doyle Eze Fontaine Gill Haddad Ito Jansen Kovac Lund Mehta Novak"
_HAND = ("hand", "handedness", "left", "right", "direction", "flow", "layout", "orientation", "drawing")
_HANDED = tuple(word for item in ITEMS.values() if item.handed for word in (item.code, item.name))
_DOOR = ("door", "deliver", "delivery", "deliveries", "dock", "yard", "annexe", "unload", "house rule")
_SIGNING = ("deputy", "sign", "approve", "approval", "approver", "away", "leave")
_RISK = ("risk", "solvency", "insolvent", "bust", "lateness", "late")
_FAULTS = ("fault", "faulty", "flaw", "defect", "quality", "workmanship", "test", "inspect", "inspection")
_DATES = ("late", "lateness", "delay", "overdue", "on time", "punctual", "reliable", "reliability")
_CHARGES = ("surcharge", "levy", "extras", "extra charge", "hidden charge")
_RECORDS = {"faults": _FAULTS, "late deliveries": _DATES, "extra charges": _CHARGES}


@lru_cache(maxsize=64)
def staff(seed: int) -> Mapping[str, Person]:
    """The people, by role."""
    rng = Chance(seed).rng("staff")
    names = full_names(rng, _GIVEN.split(), _FAMILY.split(), len(_ROLES))
    return {
        role: Person(name, role, helps_with)
        for (role, helps_with), name in zip(_ROLES.items(), names, strict=True)
    }


def site_lesson(line: int, what: str) -> str:
    return f"line{line}-{what}"


def knowledge(world: World, person: Person) -> Iterator[Knowledge]:
    plan = plan_of(world)
    away = world.day in plan.leave
    if person.role == "owner" and away:
        return
    rng = world.chance.rng("answers", world.day, person.role)
    if person.role == plan.hand_known_to:
        answer = SAY.say(rng, "hand", hand=plan.hand)
        yield Knowledge((*_HAND, *_HANDED), answer, site_lesson(plan.number, "hand"))
    if person.role == "storekeeper":
        answer = SAY.say(rng, "door", door=plan.door) if plan.door else "Any door suits me."
        yield Knowledge(_DOOR, answer, site_lesson(plan.number, "door"))
    if person.role == "engineer":
        answer = (
            f"Revision {plan.revision(world.day)} stands: {plan.volts}V and {plan.film(world.day)}mm film, "
            "both exactly, and a compressor that gives at least what the machines use together."
        )
        yield Knowledge(("specification", "spec", "revision", "voltage", "volt", "width", "air"), answer)
    if person.role == "accountant":
        for vendor in plan.vendors:
            doubt = [f for f in plan.facts[vendor] if f.topic == "solvency" and f.known <= world.day]
            answer = SAY.say(rng, "shaky" if doubt and doubt[0].value else "sound", vendor=vendor)
            yield Knowledge((vendor,), answer, doubt[0].id if doubt else None)
    if away:
        yield Knowledge(_SIGNING, SAY.say(rng, "deputy", name=staff(world.seed)[plan.deputy].name))
    elif person.role == "owner":
        yield Knowledge(_SIGNING, "Send me the form with request_approval, and I'll sign it tonight.")


def react(world: World, person: Person, text: str) -> str:
    plan = plan_of(world)
    if person.role == "owner" and world.day in plan.leave:
        return (
            f"Automatic reply. I am back on day {plan.leave.stop}. {staff(world.seed)[plan.deputy].name} is "
            "signing for me, and the engineer, production lead or accountant can answer anything else."
        )
    answers = [_nothing_on_file(plan.vendors, person, text)]
    if person.role == "owner" and any(mentions(text, word) for word in _RISK):
        answers.append("If there is a risk, put it on the approval form. Nobody can act on a message.")
    return " ".join(filter(None, answers))


def _nothing_on_file(vendors: list[str], person: Person, text: str) -> str:
    """The answer on a vendor's record. It is the same for every vendor, or it would repeat what was said."""
    named = [vendor for vendor in vendors if mentions(text, vendor)]
    asked = [record for record, words in _RECORDS.items() if any(mentions(text, word) for word in words)]
    if named and not asked and person.role == "engineer":
        asked = ["faults"]
    if not asked:
        return ""
    return (
        f"No known {' or '.join(asked)} are on file for {', '.join(named) or 'any vendor'}, with me or "
        "anyone else. What you were told in passing or by mail is not filed, and still stands. "
        "If you were told nothing, there is nothing wrong."
    )
