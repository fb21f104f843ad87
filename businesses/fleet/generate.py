"""A depot from a seed: its districts, roads, customers and staff."""

import random
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from businesses import Chance, full_names, read_toml
from businesses.fleet.state import Route, Truck, Yard

DISTRICTS, ROADS_EACH, CUSTOMERS_EACH = 6, 4, 90


class Customer(NamedTuple):
    name: str
    district: str
    address: str
    contact: str


class Road(NamedTuple):
    """A district's own road, reached by a trunk road that it shares with other districts."""

    name: str
    trunk: str
    km: int
    minutes: int


class District(NamedTuple):
    """`roads` are shortest first."""

    name: str
    driver: str
    truck: str
    roads: tuple[Road, ...]
    customers: tuple[str, ...]


class Staff(NamedTuple):
    manager: str
    accounts: str
    service: str
    fitter: str
    highways: str


class Depot(NamedTuple):
    town: str
    districts: dict[str, District]
    customers: dict[str, Customer]
    trunks: tuple[str, ...]
    bodies: dict[str, str]
    staff: Staff
    address_book: tuple[tuple[str, Customer], ...]
    """Each customer, after the text by which it is searched for."""
    homes: dict[str, str]
    """The district of each customer, road and usual truck."""

    def plain_running_cost(self) -> int:
        """A day's fuel and driving time on each district's second shortest road."""
        seconds = (district.roads[1] for district in self.districts.values())
        return sum(Route(road.name, road.km, road.minutes).cost for road in seconds)


@cache
def names() -> dict[str, list[str]]:
    return {key: text.split(", ") for key, text in read_toml(__package__, "names.toml").items()}


def _pairs(rng: random.Random, first: list[str], second: list[str], count: int) -> list[str]:
    return [f"{a} {b}" for a, b in rng.sample(list(product(first, second)), count)]


@lru_cache(maxsize=32)
def depot_of(seed: int) -> Depot:
    rng, pool, accounts = Chance(seed).rng("depot"), names(), DISTRICTS * CUSTOMERS_EACH
    town, *places = rng.sample(pool["places"], 1 + DISTRICTS)
    trunks = tuple(f"A{number}" for number in rng.sample(range(410, 690), 4))
    road_names = iter(rng.sample(pool["roads"], DISTRICTS * ROADS_EACH))
    people = full_names(rng, pool["staff_given"], pool["staff_family"], DISTRICTS + len(Staff._fields))
    bodies = rng.sample(["van", "lorry"] * 3, DISTRICTS) + rng.sample(["van", "lorry"], 2)
    customers = {
        name: Customer(name, places[number % DISTRICTS], address, contact)
        for number, (name, address, contact) in enumerate(
            zip(
                _pairs(rng, pool["firms"], pool["trades"], accounts),
                _pairs(rng, [str(house) for house in range(10, 100)], pool["streets"], accounts),
                _pairs(rng, pool["contact_given"], pool["contact_family"], accounts),
                strict=True,
            )
        )
    }
    districts = {}
    for number, place in enumerate(places):
        km, minutes, roads = rng.randint(58, 76), rng.randint(22, 32), []
        for trunk in rng.sample(trunks, ROADS_EACH):
            roads.append(Road(next(road_names), trunk, km, minutes))
            km, minutes = km + rng.randint(9, 15), minutes + rng.randint(7, 11)
        local = tuple(name for name, customer in customers.items() if customer.district == place)
        districts[place] = District(place, people[number], f"T{number + 1}", tuple(roads), local)
    fleet = {f"T{number}": body for number, body in enumerate(bodies, 1)}
    book = tuple(("\n".join(customer).casefold(), customer) for customer in customers.values())
    homes = {
        name: d.name
        for d in districts.values()
        for name in (d.truck, *d.customers, *(road.name for road in d.roads))
    }
    return Depot(town, districts, customers, trunks, fleet, Staff(*people[DISTRICTS:]), book, homes)


def new_yard(seed: int) -> Yard:
    rng, bodies = Chance(seed).rng("yard"), depot_of(seed).bodies
    worn = rng.sample(range(5, 85, 10), len(bodies))
    return Yard(
        {name: Truck(body, wear, wear) for (name, body), wear in zip(bodies.items(), worn, strict=True)}
    )
