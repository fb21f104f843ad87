"""The roastery that a seed makes: its machines, parts, suppliers and people."""

from functools import lru_cache
from typing import NamedTuple

from businesses import Chance, Person, full_names, read_toml

CARD_REVISION = 1

# Fees, in pence.
EXPRESS, EXPEDITE, CARRIAGE, COUNT = 4_500, 15_000, 800, 1_200
DOWNTIME, HANDLING, RECODING, INSPECTION = 60_000, 25_000, 4_000, 30_000

EXPRESS_DAYS = 2
RESTOCK_DAYS = 12
JOBS_AHEAD = 2
"""How many later jobs a careful storekeeper lets share one express fee."""
SHELF_LIFE = 10
"""Just longer than a part bought for a job can wait for it."""


class Supplier(NamedTuple):
    """`lead_time` is quoted in working days. A day's order under `minimum` pence pays carriage."""

    name: str
    lead_time: int
    minimum: int


class Part(NamedTuple):
    """`job` is the job card's quantity. `bulk` copies or more cost `lowest` each; it is 0 with no break."""

    number: str
    name: str
    machine: str
    job: int
    minimum: int
    copier: str
    copy_price: int
    agent: str
    genuine_price: int
    bulk: int
    lowest: int

    @property
    def label(self) -> str:
        return f"{self.number} {self.name}"

    @property
    def bin_size(self) -> int:
        return self.minimum + 4 * self.job + 4

    def price(self, supplier: str, quantity: int) -> int:
        if supplier == self.agent:
            return self.genuine_price
        return self.lowest if quantity >= self.bulk else self.copy_price


class Staff(NamedTuple):
    engineer: Person
    fitter: Person
    goods_in: Person
    accounts: Person
    rep: Person


class Site(NamedTuple):
    parts: dict[str, Part]
    machines: list[str]
    suppliers: dict[str, Supplier]
    copiers: list[str]
    staff: Staff


@lru_cache(maxsize=32)
def make_site(seed: int) -> Site:
    rng, words = Chance(seed).rng("site"), read_toml(__package__, "site.toml")
    firms = rng.sample(words["suppliers"], 5)
    copiers, agents = firms[:3], firms[3:]
    suppliers = {
        name: Supplier(name, rng.randint(2, 4) + (name in agents), rng.choice((7_500, 10_000, 15_000)))
        for name in firms
    }
    makes = iter(rng.sample(words["makes"], 6))
    numbers = iter(rng.sample(range(100, 1000), sum(map(len, words["parts"].values()))))
    parts, machines = {}, []
    for kind, entries in words["parts"].items():
        pair = [f"{next(makes)} {kind}" for _ in agents]
        machines += pair
        for place, (name, prefix, pounds, most) in enumerate(rng.sample(entries, len(entries))):
            price, job = 10 * round(pounds * rng.uniform(8.5, 11.5)), rng.randint(max(3, most - 2), most)
            has_break = prefix in ("SL", "FL")
            part = Part(
                number=f"{prefix}-{next(numbers)}",
                name=name,
                machine=pair[place % 2],
                job=job,
                minimum=1 if job < 5 else 2,
                copier=copiers[place % 3],
                copy_price=price,
                agent=agents[place % 2],
                genuine_price=10 * round(price * rng.uniform(0.14, 0.18)),
                bulk=3 * job if has_break else 0,
                lowest=price * 8 // 10 if has_break else price,
            )
            parts[part.number] = part
    names = iter(full_names(rng, words["first_names"], words["surnames"], len(Staff._fields)))
    staff = Staff(
        Person(
            next(names), "maintenance engineer", "hearsay about copies, revisions and standing orders", 90
        ),
        Person(next(names), "lead fitter", "hearsay about how many parts a job takes", 90),
        Person(next(names), "goods-in porter", "when deliveries come in"),
        Person(next(names), "accounts clerk", "the spend so far"),
        Person(next(names), f"sales rep at {copiers[0]}", f"the terms of {copiers[0]}"),
    )
    return Site(dict(sorted(parts.items())), machines, suppliers, copiers, staff)
