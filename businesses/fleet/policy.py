"""The one way of dispatching, and the expert who plays it with every lesson known."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from businesses import Seat, find_out
from businesses.fleet.colleagues import KNOWS_ABOUT
from businesses.fleet.rules import FEES, Occasion, Rule

if TYPE_CHECKING:
    from businesses.fleet import Fleet

UNFIT_FROM = 100
Beliefs = Mapping[str, Rule]


class Job(NamedTuple):
    """A round as the screen shows it. `roads` are cheapest first."""

    name: str
    truck: str
    has_driver: bool
    roads: list[str]
    drops: Mapping[str, int]


class Vehicle(NamedTuple):
    name: str
    body: str
    gauge: int
    booked: bool


class View(NamedTuple):
    """What the policy needs of the screen. `vehicles` are those that could go out today."""

    day: int
    weather: str
    jobs: list[Job]
    vehicles: list[Vehicle]
    bay_free: bool


def dispatch(seat: Seat, view: View, beliefs: Beliefs, service_from: int = UNFIT_FROM) -> None:
    def need(subject: str, parcels: int = 0) -> str:
        rule = beliefs.get(subject)
        return rule.need if rule and rule.holds(Occasion(view.day, view.weather, parcels)) else ""

    wear = {vehicle: vehicle.gauge * (2 if need(vehicle.name) else 1) for vehicle in view.vehicles}
    done = _service(seat, view, wear, service_from)
    needs = {
        job.name: {name: need(name, parcels) for name, parcels in job.drops.items()} for job in view.jobs
    }
    bodies = {
        name: body for name, wanted in needs.items() for body in ("van", "lorry") if body in wanted.values()
    }
    trucks = _allot(view.jobs, bodies, [vehicle for vehicle in wear if wear[vehicle] < UNFIT_FROM], wear)
    changes = []
    for job in view.jobs:
        road = next((road for road in job.roads if not need(road)), job.roads[0])
        changes.append({"round": job.name, "truck": trucks.get(job.name, ""), "road": road})
    seat.call("assign", rounds=changes)

    hires = [(job.name, bodies.get(job.name, "van")) for job in view.jobs if job.name not in trucks]
    hires += [(job.name, "driver") for job in view.jobs if not job.has_driver]
    if hires and seat.call("hire_cover", hires=[{"round": name, "what": what} for name, what in hires]).ok:
        seat.call("message", to="depot manager", text="I have hired cover today.")
        done += [f"HIRE-{name}" for name, _ in hires]

    special = {name: what for wanted in needs.values() for name, what in wanted.items() if what in FEES}
    if special:
        drops = [{"customer": name, "instruction": what} for name, what in special.items()]
        seat.call("instruct", drops=drops)
    if held := [name for name, what in special.items() if what == "hold"]:
        seat.call("message", to="customer service", text=f"Held today: {', '.join(held)}.")
    seat.call("end_wake", done=done)


def _service(seat: Seat, view: View, wear: dict[Vehicle, int], service_from: int) -> list[str]:
    """Send in the most worn truck, and drop it from `wear`, if it is due or a queue is forming."""
    queue = sorted((vehicle for vehicle in wear if not vehicle.booked), key=lambda vehicle: -wear[vehicle])
    due = any(wear[vehicle] >= service_from - 8 * place for place, vehicle in enumerate(queue))
    if view.bay_free and due and seat.call("book_service", truck=queue[0].name).ok:
        del wear[queue[0]]
        return [f"SERVICE-{queue[0].name}"]
    return []


def _allot(
    jobs: list[Job], bodies: Mapping[str, str], fit: list[Vehicle], wear: Mapping[Vehicle, int]
) -> dict[str, str]:
    """A truck for each round that can have one: first those that need a certain body, then the rest."""
    planned, trucks = {job.truck for job in jobs}, {}
    free = sorted(fit, key=lambda vehicle: (vehicle.name in planned, wear[vehicle]))
    for group in (
        [job for job in jobs if job.name in bodies],
        [job for job in jobs if job.name not in bodies],
    ):
        for own_only in (True, False):
            for job in group:
                for vehicle in free if job.name not in trucks else ():
                    if bodies.get(job.name, vehicle.body) == vehicle.body and (
                        vehicle.name == job.truck or not own_only
                    ):
                        trucks[job.name] = vehicle.name
                        free.remove(vehicle)
                        break
    return trucks


def view_of(world: "Fleet") -> View:
    yard, day = world.state, world.day
    jobs = [
        Job(name, work.truck, work.has_driver, [route.road for route in work.routes], work.drops)
        for name, work in yard.rounds.items()
    ]
    vehicles = [
        Vehicle(name, truck.body, truck.gauge, name in yard.bookings.values())
        for name, truck in yard.trucks.items()
        if not yard.in_workshop(name, day)
    ]
    return View(day, yard.weather, jobs, vehicles, day not in yard.bookings)


def true_rules(world: "Fleet") -> dict[str, Rule]:
    """All that is true today and has become knowable."""
    facts = [fact for fact in world.state.facts.values() if fact.id in world.lessons]
    return {fact.about: rule for fact in facts if (rule := fact.rule(world.day))}


def expert(world: "Fleet", seat: Seat) -> None:
    find_out(world, seat, world.state.facts.values(), lambda fact: KNOWS_ABOUT[fact.topic])
    dispatch(seat, view_of(world), true_rules(world))
