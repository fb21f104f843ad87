"""Who comes and who goes. None of it depends on where the coordinator puts them."""

import random

from businesses.ward.generate import ALERTS, hospital
from businesses.ward.policy import allocate
from businesses.ward.practice import Practice
from businesses.ward.state import BAY_BEDS, SIDE_ROOMS, Patient, State, World, now

LONG_STAYS = 5
"""For each sex. Lessons about patients are about these, who stay long enough for them to matter."""
MOST_OF_A_KIND = 2
"""For each sex, of those who need oxygen, need a hoist or are very old, so that all can always be placed."""
VERY_OLD = 80


def opening_ward(world: World) -> State:
    state, site, rng = State(), hospital(world.seed), world.chance.rng("opening")
    for sex, beds in BAY_BEDS.items():
        for _ in beds[1:]:
            patient = _admit(world, state, rng, sex)
            patient.leaves = rng.randint(9, 40) if patient.long_stay else rng.randint(0, 3)
    _admit(world, state, rng, rng.choice("FM"), isolated=True)
    places = allocate(Practice(site.rules, site.fittings, {}, 0), state.patients)
    for patient in state.patients:
        patient.bed = places[patient.name]
    return state


def turn_over(world: World) -> None:
    """Discharge those whose stay is over, read the swabs, and take the new referrals."""
    state, rules, rng = world.state, hospital(world.seed).rules, world.chance.rng("census", now(world))
    staying = [patient for patient in state.patients if patient.leaves > now(world)]
    state.discharged += len(state.patients) - len(staying)
    state.patients = staying

    in_bays = [patient for patient in staying if patient.alert not in rules.isolating]
    if len(staying) - len(in_bays) < len(SIDE_ROOMS) and rng.random() < 0.6:
        swabbed = [patient for patient in in_bays if patient.need == "none" and not patient.long_stay]
        if swabbed and rng.random() < 0.4:
            rng.choice(swabbed).alert = rng.choice(rules.isolating)
        else:
            _admit(world, state, rng, rng.choice("FM"), isolated=True)
    for sex, beds in BAY_BEDS.items():
        present = sum(p.sex == sex and p.alert not in rules.isolating for p in state.patients)
        for _ in range(len(beds) + rng.choice((-1, 0, 0, 1)) - present):
            _admit(world, state, rng, sex)
    for patient in state.patients:
        patient.was = patient.bed
    world.event("census", exogenous=True, patients=[patient.name for patient in state.patients])


def _admit(world: World, state: State, rng: random.Random, sex: str, *, isolated: bool = False) -> Patient:
    rules = hospital(world.seed).rules
    peers = [p for p in state.patients if p.sex == sex and p.alert not in rules.isolating]
    need = rng.choice(("none", "none", "none", "oxygen", "hoist"))
    if isolated or sum(peer.need == need for peer in peers) >= MOST_OF_A_KIND:
        need = "none"
    room_for_old = sum(peer.age >= VERY_OLD and peer.need == "none" for peer in peers) < MOST_OF_A_KIND
    long_stay = not isolated and sum(peer.long_stay for peer in peers) < LONG_STAYS
    # A short stay ends soon, so very old patients keep arriving at a full ward.
    old = room_for_old and rng.random() < (0.1 if long_stay else 0.6)
    harmless = [alert for alert in ALERTS if alert not in rules.isolating]
    patient = Patient(
        _name(world, state, rng, sex),
        sex,
        rng.randint(VERY_OLD, 96) if old else rng.randint(48, VERY_OLD - 1),
        need,
        rng.choice(rules.isolating if isolated else [*harmless, *["none"] * 6]),
        leaves=now(world) + (rng.randint(24, 45) if long_stay else rng.randint(2, 4)),
        long_stay=long_stay,
    )
    state.patients.append(patient)
    state.admitted += 1
    return patient


def _name(world: World, state: State, rng: random.Random, sex: str) -> str:
    """A name whose surname nobody on the ward shares."""
    names = hospital(world.seed).names
    taken = {patient.name.split()[1] for patient in state.patients}
    while True:
        state.names_drawn += 1
        surname = names["patients"][state.names_drawn % len(names["patients"])]
        if surname not in taken:
            return f"{rng.choice(names['women' if sex == 'F' else 'men'])} {surname}"
