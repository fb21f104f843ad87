"""Each shift's trips, calls, reports and rota: work that a lesson bears on, amid work that looks the same."""

import random
from itertools import cycle

from businesses.ward.generate import DEPARTMENTS, OFFICIALS, PROBLEMS, RELATIONS, hospital
from businesses.ward.practice import Practice
from businesses.ward.state import Call, Report, Rota, Sheet, Trip, World, now
from businesses.ward.topics import caller_key, subject


def true_practice(world: World) -> Practice:
    """Good practice in the light of every lesson that has become knowable."""
    site = hospital(world.seed)
    facts = [fact for fact in world.state.facts.values() if fact.id in world.lessons]
    known = {(fact.topic, fact.about): fact.value for fact in facts if fact.holds(now(world))}
    return Practice(site.rules, site.fittings, known, now(world))


def draw_sheet(world: World) -> None:
    rng = world.chance.rng("sheet", now(world))
    sheet = Sheet(_trips(world, rng), _calls(world, rng), _reports(world, rng), _rota(world, rng))
    world.state.sheet = sheet
    world.event(
        "work",
        exogenous=True,
        trips=[f"{trip.patient} to {trip.to}" for trip in sheet.trips],
        calls=[caller_key(call.patient, call.caller) for call in sheet.calls],
        reports=[report.problem for report in sheet.reports],
        offers=dict(sheet.rota.offers),
    )


def _due(world: World, topic: str) -> list[str]:
    return [f.about for f in world.state.facts.values() if f.topic == topic and now(world) in f.uses]


def _ripe(world: World, topic: str, key: str) -> bool:
    """Whether ordinary work may touch this, which it must not before a lesson's first use."""
    fact = world.state.facts.get(subject(topic, key))
    return fact is None or fact.bites <= now(world)


def _ref(world: World, letter: str) -> str:
    world.state.last_ref += 1
    return f"{letter}{world.state.last_ref}"


def _trips(world: World, rng: random.Random) -> list[Trip]:
    names, places = _due(world, "travel"), _due(world, "journey")
    count = max(len(names), len(places)) + rng.randint(1, 2)
    others = [p.name for p in world.state.patients if p.name not in names and _ripe(world, "travel", p.name)]
    elsewhere = [to for to in DEPARTMENTS if to not in places and _ripe(world, "journey", to)]
    names = (names + rng.sample(others, len(others)))[:count]
    places = (places + rng.sample(elsewhere, len(elsewhere)))[:count]
    rng.shuffle(names)
    rng.shuffle(places)
    trips = []
    for name, to, quarter in zip(
        names, cycle(places), sorted(rng.sample(range(6, 30), len(names))), strict=False
    ):
        hour, part = divmod((7 + 8 * world.shift) * 4 + quarter, 4)
        trips.append(Trip(_ref(world, "T"), name, to, f"{hour % 24:02}:{part * 15:02}"))
    return trips


def _calls(world: World, rng: random.Random) -> list[Call]:
    site, keys = hospital(world.seed), _due(world, "caller")
    for patient in rng.sample(world.state.patients, min(2 + len(keys) // 3, 10)):
        key = caller_key(patient.name, rng.choice(RELATIONS if rng.random() < 0.6 else OFFICIALS))
        if key not in keys and _ripe(world, "caller", key):
            keys.append(key)
    rng.shuffle(keys)
    calls = []
    for name, caller in (key.split("'s ") for key in keys):
        standing = caller if caller in OFFICIALS else site.standing(name, caller)
        shown = f"{site.names['firms'][0]} Assurance" if caller == "insurer" else caller
        calls.append(Call(_ref(world, "Q"), name, shown, standing))
    return calls


def _reports(world: World, rng: random.Random) -> list[Report]:
    problems = _due(world, "route")
    others = [problem for problem in PROBLEMS if problem not in problems and _ripe(world, "route", problem)]
    problems += rng.sample(others, rng.randint(1, 2))
    rng.shuffle(problems)
    return [Report(_ref(world, "R"), problem) for problem in problems]


def _rota(world: World, rng: random.Random) -> Rota:
    due = _due(world, "nurse")
    needed = true_practice(world).nurses_needed(len(world.state.patients))
    gap = min(needed - 1, max(len(due), rng.randint(1, 2)))
    # Regulars are often as cheap as those whom a lesson is about, so the rate gives nothing away.
    cheap = rng.randint(0, gap)
    regulars = rng.sample(hospital(world.seed).regulars, cheap + gap)
    offers = {nurse: rng.randrange(180, 230, 5) for nurse in due}
    offers |= {nurse: rng.randrange(180, 260, 5) for nurse in regulars[:cheap]}
    offers |= {nurse: rng.randrange(310, 390, 5) for nurse in regulars[cheap:]}
    return Rota(needed - gap, dict(sorted(offers.items())))
