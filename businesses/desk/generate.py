"""What the seed fixes for a whole trial: the staff, the models and their parts, and the manual."""

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from businesses import Chance, Person, Wordings, money, read_sections, read_text, read_toml, table

SAY = Wordings.load(__package__)
NAMES = read_toml(__package__, "names.toml")
APPLIANCES = read_toml(__package__, "appliances.toml")
TRAITS: dict[str, str] = NAMES["traits"]

MODELS_OF_A_KIND = 6
ENGINEERS = 5
LETTERS = "ABCDEFGHJKLMNRSTUVWX"
READINGS = {"display": "code E{}", "lights": "{} flashes", "beeps": "{} beeps", "self-test": "step {}"}
GUIDE_COLUMNS = ("symptom", "test", "reading", "fault")
PARTS_COLUMNS = ("part", "number", "batches", "price", "days", "warranty months")


class Part(NamedTuple):
    """`batches` is a range of first letters, such as `A-K`."""

    component: str
    number: str
    batches: str
    price: int
    days: int
    warranty: int


class Fault(NamedTuple):
    """One line of a fault guide."""

    symptom: str
    test: str
    reading: str
    cause: str


class Model(NamedTuple):
    """What the manual's section on a model says."""

    guide: Sequence[Fault]
    parts: Sequence[Part]

    def test_for(self, symptom: str) -> str:
        return next(fault.test for fault in self.guide if fault.symptom == symptom)

    def part_for(self, component: str, batch: str) -> Part | None:
        for part in self.parts:
            if part.component == component and part.batches[0] <= batch[0] <= part.batches[-1]:
                return part
        return None


class Pool:
    """Names in a seeded order. Lessons take half, so no ordinary customer falls under a retired lesson."""

    def __init__(self, rng: random.Random, names: list[str], joint: str) -> None:
        rng.shuffle(names)
        self._joint = joint
        self._reserved, self._ordinary = names[::2], names[1::2]

    def for_lesson(self, number: int) -> str:
        """No two lessons share a name: a long trial numbers them once it has been through them all."""
        lap, place = divmod(number, len(self._reserved))
        return self._reserved[place] + (f"{self._joint}{lap + 1}" if lap else "")

    def ordinary(self, rng: random.Random) -> str:
        return rng.choice(self._ordinary)


class Firm:
    def __init__(self, seed: int) -> None:
        rng = Chance(seed).rng("firm")
        first, last = rng.sample(NAMES["first"], 3 + ENGINEERS), rng.sample(NAMES["last"], 3)
        self.name = f"{last[0]} Appliance Repairs"
        self.owner, self.clerk, self.dispatcher = map(" ".join, zip(first, last, strict=False))
        self.engineers: list[str] = sorted(first[3:])
        self.people = (
            Person(self.owner, "owner", "the house rules", 90),
            Person(self.clerk, "warranty clerk", "makers' free repair schemes", 180),
            Person(self.dispatcher, "dispatcher", "the rules for getting into buildings", 180),
        )
        favoured, looked_after = rng.sample(list(TRAITS), 2)
        self.house_rules = {
            "credit": {"subject": favoured, "pounds": str(rng.choice((10, 15, 20)))},
            "engineer": {"subject": looked_after, "engineer": rng.choice(self.engineers)},
        }
        pairs = [f"{a} & {b}" for a, b in product(NAMES["last"], repeat=2) if a != b]
        self.accounts = Pool(rng, [f"{pair} {rng.choice(NAMES['trades'])}" for pair in pairs], " Branch ")
        self.buildings = Pool(
            rng, [f"{a} {b}" for a, b in product(NAMES["places"], NAMES["buildings"])], " Block "
        )
        self.batches = Pool(
            rng, [f"{letter}{number}" for letter, number in product(LETTERS, range(10, 100))], ""
        )

        self._numbers = (f"P{number}" for number in rng.sample(range(10_000, 100_000), 1_500))
        self.kits = [Part(kit, next(self._numbers), "A-Z", 1_200, 1, 0) for kit in NAMES["kits"]]
        self.stores = {kit.number: kit for kit in self.kits}
        self.successors: dict[str, str] = {}
        self.models: dict[str, Model] = {}
        self.kinds: dict[str, str] = {}
        self.makers: dict[str, str] = {}
        policy = read_text(__package__, "policy.md")
        self.manual = read_sections(
            policy.format(owner=self.owner, clerk=self.clerk, dispatcher=self.dispatcher)
        )
        brands = rng.sample(NAMES["brands"], 4)
        for kind, about in APPLIANCES.items():
            for number in sorted(rng.sample(range(100, 1000), MODELS_OF_A_KIND)):
                self._add_model(rng, f"{about['prefix']}{number}", kind, rng.choice(brands))

    def _add_model(self, rng: random.Random, code: str, kind: str, maker: str) -> None:
        guide = []
        for symptom, about in APPLIANCES[kind]["symptoms"].items():
            test, causes = rng.choice(list(READINGS)), rng.sample(about["faults"], len(about["faults"]))
            for number, cause in zip(sorted(rng.sample(range(2, 10), len(causes))), causes, strict=True):
                guide.append(Fault(symptom, test, READINGS[test].format(number), cause))
        parts, usual = [], rng.choice((12, 24, 36))
        for component in sorted({fault.cause for fault in guide if not fault.cause.startswith("advise")}):
            major = component.endswith(("motor", "compressor", "board"))
            warranty = 6 if component == APPLIANCES[kind]["wears"] else usual + 24 * major
            cut = rng.randrange(5, 15)
            for batches in (f"A-{LETTERS[cut]}", f"{LETTERS[cut + 1]}-Z") if rng.random() < 0.3 else ("A-Z",):
                price = 50 * (rng.randint(140, 300) if major else rng.randint(30, 120))
                part = Part(
                    component, next(self._numbers), batches, price, rng.choice((1, 1, 2, 3)), warranty
                )
                parts.append(part)
                # Every part has a successor in stock, so the stores give away no bulletin.
                successor = self.successors[part.number] = next(self._numbers)
                self.stores |= {part.number: part, successor: part._replace(number=successor)}
        self.models[code], self.kinds[code], self.makers[code] = Model(guide, parts), kind, maker
        priced = [(*part[:3], money(part.price), *part[4:]) for part in parts]
        self.manual[f"{code} {maker} {kind}"] = "\n\n".join(
            [
                " ".join(rng.sample(NAMES["care"], 3)),
                table(f"{code} fault guide", GUIDE_COLUMNS, guide),
                table(f"{code} parts", PARTS_COLUMNS, priced),
            ]
        )


@lru_cache(maxsize=16)
def firm_of(seed: int) -> Firm:
    return Firm(seed)
