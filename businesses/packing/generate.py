"""One line as the seed makes it: the site, the vendors, their bids and the budget. None of it changes."""

import random
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from businesses import Business, Chance, Fact
from businesses.packing import terms
from businesses.packing.catalogue import (
    BUYING_DAYS,
    COMPRESSOR,
    DOORS,
    HANDS,
    ITEMS,
    LINE_DAYS,
    START_UP,
    Item,
    most_air,
    wake_from,
)
from businesses.packing.state import Build, Line
from businesses.packing.syllabus import draw_value, mix, new_fact, share_out, vendors_needed

World = Business[Line]

SITE_LESSONS = 2
PLAIN_VENDORS = 3
MOST_RIVALS = 9
WORTH = 130
CONTINGENCY = 5
LEAVE_DAYS = 18
_VOLTS = (230, 400, 480)
_STEMS = "Ash Brad Cald Dun Elm Fern Gar Hal Ives Kel Lang Mar Nor Oak Pem Quen Red Stan Thorn Wex"
_ENDINGS = ("combe", "wick", "ford", "holt", "stead", "mere", "bury", "gate", "worth", "dale")


class Bid(NamedTuple):
    """What a vendor would quote. `film_error` is how far its standard model is from the width asked for."""

    price: int
    fitting: int
    lead: int
    valid_for: int
    volts: int
    film_error: int
    uses: int
    gives: int


@dataclass(eq=False)
class Plan:
    """`eve` is the day before the line's first. Every other day counts from the start of the trial."""

    number: int
    eve: int
    delay: int
    vendors: list[str]
    volts: int
    films: tuple[int, int]
    revised: int
    hand: str
    hand_known_to: str
    """A role, or nothing when the drawing shows the hand."""
    door: str
    """Nothing when any door will do."""
    leave: range
    deputy: str
    facts: dict[str, list[Fact[int]]] = field(default_factory=dict)
    bids: dict[str, dict[str, Bid]] = field(default_factory=dict)
    worth: dict[str, int] = field(default_factory=dict)
    budget: int = 0

    @property
    def usual_vendor(self) -> str:
        """Dear, but it bids for everything, builds to the specification and keeps its dates."""
        return self.vendors[0]

    @property
    def due(self) -> int:
        return self.eve + START_UP

    def released(self, item: Item) -> int:
        return self.eve + item.release

    def buy_by(self, item: Item) -> int:
        return self.released(item) + BUYING_DAYS

    def need_by(self, item: Item) -> int:
        return self.buy_by(item) + item.lead

    def approver(self, day: int) -> str:
        """The role of whoever is there to sign forms."""
        return self.deputy if day in self.leave else "owner"

    def revision(self, day: int) -> str:
        return "B" if day >= self.revised else "A"

    def film(self, day: int) -> int:
        return self.films[day >= self.revised]

    def wanted(self, item: Item, day: int, air: int) -> Build:
        return Build(
            self.volts * item.powered, self.film(day) * item.film, 0, air * (item.code == COMPRESSOR)
        )

    def offered(self, item: Item, vendor: str, day: int) -> Build:
        bid = self.bids[item.code][vendor]
        return Build(bid.volts, (self.film(day) + bid.film_error) * item.film, bid.uses, bid.gives)

    def reputation(self, vendor: str, day: int) -> dict[str, int]:
        return {f.topic: f.value for f in self.facts[vendor] if f.known <= day < f.ends}

    def all_facts(self) -> list[Fact[int]]:
        return [fact for facts in self.facts.values() for fact in facts]


def plan_of(world: World, number: int | None = None) -> Plan:
    chosen = world.settings
    return _make(
        world.seed, number or world.state.number, chosen.lessons, chosen.reversals, chosen.recall_delay
    )


@lru_cache(maxsize=64)
def _make(seed: int, number: int, lessons: int, reversals: int, delay: int) -> Plan:
    chance = Chance(seed)
    rng, eve = chance.rng("line", number), (number - 1) * LINE_DAYS
    wanted = mix(max(0, lessons - SITE_LESSONS), reversals)
    vendors = _name_vendors(chance, number, PLAIN_VENDORS + vendors_needed(wanted))
    film, away = rng.randrange(280, 400, 20), eve + rng.choice((22, 29, 36, 50))
    plan = Plan(
        number=number,
        eve=eve,
        delay=delay,
        vendors=vendors,
        volts=rng.choice(_VOLTS[:2]),
        films=(film, film + rng.choice((-40, 40, 60))),
        revised=eve + rng.choice((39, 43, 46, 50)),
        hand=rng.choice(HANDS),
        hand_known_to=rng.choice(("engineer", "production lead")) if lessons >= 1 else "",
        door=rng.choice(DOORS) if lessons >= SITE_LESSONS else "",
        leave=range(away, away + LEAVE_DAYS),
        deputy=rng.choice(("accountant", "engineer", "production lead")),
        facts={vendor: [] for vendor in vendors},
    )
    on_buying = [pair for pair in wanted if pair[0] != "flaw"]
    for fact in share_out(rng, on_buying, vendors[PLAIN_VENDORS:], number, delay):
        plan.facts[fact.about].append(fact)
    _invite_bids(rng, plan)
    winners = _set_budget(plan)
    _add_flaws(rng, plan, winners, sum(name == "flaw" for name, _ in wanted))
    return plan


def _name_vendors(chance: Chance, number: int, count: int) -> list[str]:
    """Each line takes the next names of one shuffled list, so that they come round again only slowly."""
    names = [stem + ending for stem in _STEMS.split() for ending in _ENDINGS]
    chance.rng("vendors").shuffle(names)
    return [names[((number - 1) * count + place) % len(names)] for place in range(count)]


def _invite_bids(rng: random.Random, plan: Plan) -> None:
    rivals = min(MOST_RIVALS, max(3, len(plan.vendors) // 3 + 1))
    turns: Counter[str] = Counter()
    for item in ITEMS.values():
        day = plan.released(item)
        # A vendor stays out of the bidding while news of it is fresh, which is what makes the recall delay.
        free = [
            vendor
            for vendor in plan.vendors[1:]
            if not any(f.starts - 7 <= day < f.bites - 3 for f in plan.facts[vendor])
        ]
        heard_of = [vendor for vendor in free if any(f.known <= day + 3 for f in plan.facts[vendor])]
        rng.shuffle(free)
        free.sort(key=lambda vendor: (vendor not in heard_of, turns[vendor]))
        turns.update(vendor for vendor in free[:rivals] if vendor in heard_of)
        typical = round(item.pounds * rng.uniform(0.85, 1.15))
        plan.worth[item.code] = terms.percent(typical, WORTH)
        plan.bids[item.code] = {
            vendor: _bid(rng, plan, item, vendor, typical)
            for vendor in sorted([plan.usual_vendor, *free[:rivals]])
        }


def _bid(rng: random.Random, plan: Plan, item: Item, vendor: str, typical: int) -> Bid:
    usual = vendor == plan.usual_vendor
    volts, film_error, lead = plan.volts * item.powered, 0, item.lead - rng.randint(0, 3)
    level = rng.uniform(1.02, 1.06) if usual else rng.uniform(0.95, 1.06)
    if any(fact.topic in ("delivery", "surcharge", "solvency") for fact in plan.facts[vendor]):
        level -= 0.05
    if not usual and rng.random() < 0.22:
        level -= 0.08
        catch = rng.choice(["lead"] + ["volts"] * item.powered + ["film"] * 2 * item.film)
        if catch == "lead":
            lead = item.lead + rng.randint(12, 18)
        elif catch == "volts":
            volts = rng.choice([other for other in _VOLTS if other != volts])
        else:
            film_error = rng.choice((-20, 20))
    gives = 0
    if item.code == COMPRESSOR:
        size = 1.05 if usual else rng.uniform(0.72, 1.05)
        gives, level = int(round(sum(map(most_air, ITEMS.values())) * size, -1)), level * (0.6 + 0.4 * size)
    price = int(round(typical * level, -1)) + rng.choice((0, 5))
    return Bid(
        price=price,
        fitting=int(round(price * rng.uniform(0.09, 0.15), -1)),
        lead=lead,
        valid_for=14 if usual else rng.choice((7, 7, 10, 14)),
        volts=volts,
        film_error=film_error,
        uses=item.air * rng.randrange(80, 121, 10) // 100,
        gives=gives,
    )


def _set_budget(plan: Plan) -> dict[str, str]:
    """Allow what prompt, well-informed buying costs, and a contingency. Gives the vendor of each best buy."""
    winners, air, cost = {}, 0, 0
    for item in ITEMS.values():
        quoted, ordered = wake_from(plan.released(item) + 1), plan.released(item) + 7
        options = []
        for vendor, bid in plan.bids[item.code].items():
            if not terms.misfits(plan.offered(item, vendor, quoted), plan.wanted(item, quoted, air)):
                reputation = plan.reputation(vendor, quoted)
                total = terms.best_total(bid.price, bid.fitting, reputation)
                options.append(
                    (terms.appraise(total, plan.need_by(item) - ordered - bid.lead, reputation), vendor)
                )
        best, winners[item.code] = min(options)
        air += plan.bids[item.code][winners[item.code]].uses
        cost += best.cost + terms.percent(best.cost, terms.REVISION) * (item.film and quoted < plan.revised)
    plan.budget = round(terms.percent(cost, 100 + CONTINGENCY), -2) + 50
    return winners


def _add_flaws(rng: random.Random, plan: Plan, winners: dict[str, str], count: int) -> None:
    """Flaws go to the vendors most likely to have deliveries still to come, and are heard of late."""
    unflawed = plan.vendors[1:]
    for place in range(count):
        day = wake_from(plan.eve + 85 - min(plan.delay, 14) - 56 * place // count - rng.randint(4, 10))
        to_come = Counter(
            vendor for code, vendor in winners.items() if plan.need_by(ITEMS[code]) - 7 >= day + plan.delay
        )
        vendor = max(unflawed, key=to_come.__getitem__)
        unflawed.remove(vendor)
        plan.facts[vendor].append(
            new_fact(plan.number, vendor, "flaw", "said_once", draw_value(rng, "flaw"), (day,), plan.delay)
        )
