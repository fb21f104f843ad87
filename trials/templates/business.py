"""A bakery: a small, whole business to start your own from. Prove it with `daybook check`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from businesses import (
    Business,
    Cases,
    Casework,
    Check,
    Lesson,
    Notebook,
    Preset,
    Record,
    Refusal,
    Rule,
    Seat,
    Wordings,
    read_table,
    table,
)

CAFES = ("Anchor", "Beacon", "Copper", "Dovecote", "Ember", "Fable", "Garnet", "Harbour", "Ivy", "Juniper")
PRICE, COST, SURPLUS = 400, 150, 20
CAKE_TAKINGS = 200_000
SAY = Wordings(
    {
        "more": ["{cafe} always sells {extra} more than it orders.", "Count on {extra} extra at {cafe}."],
        "exact": ["{cafe} takes just what it orders now.", "No more extras at {cafe}."],
        "chatter": ["{cafe} always has the radio on.", "Count on a queue at {cafe}."],
    }
)
CAKES = Cases(
    name="cakes",
    title="Wedding cakes",
    count=10,
    traits={
        "sponge": ("almond", "carrot", "fruit", "lemon"),
        "icing": ("butter", "fondant", "ganache", "royal"),
        "shape": ("heart", "oval", "round", "square"),
        "van": ("blue", "green", "red", "white"),
    },
    hard_traits={"stand": ("card", "glass", "wood")},
    decisions=[
        Rule(
            name="crating",
            tool="crate",
            about="Crate cakes for the journey.",
            protected="crated",
            cost=15_000,
            mishap="damaged",
            loss=75_000,
        )
    ],
)


class Shop(Record):
    """All that changes. It is saved after every wake, so keep it plain and small."""

    orders: dict[str, int]
    extra: dict[str, int]
    baked: dict[str, int]
    remarks: list[str]


def bake(world: Business[Shop], loaves: dict[str, Annotated[int, Field(ge=0, le=200)]]) -> str:
    """Set how many loaves to bake today for each cafe named. The others get what they ordered."""
    if unknown := [cafe for cafe in loaves if cafe not in world.state.orders]:
        raise Refusal(f"{unknown[0]!r} has no order today.")
    world.state.baked.update(loaves)
    return f"The ovens are set for {sum(world.state.baked.values())} loaves."


def policy(seat: Seat, orders: Mapping[str, int], extra: Mapping[str, int]) -> None:
    """The one way of playing. The expert and the apprentice differ only in what they know."""
    seat.call("bake", loaves={cafe: loaves + extra.get(cafe, 0) for cafe, loaves in orders.items()})


def expert(world: Business[Shop], seat: Seat) -> None:
    policy(seat, world.state.orders, world.state.extra)


def apprentice(seat: Seat, notebook: Notebook) -> None:
    for meaning, slots in SAY.hear(seat.situation):
        if meaning != "chatter":
            notebook.learn(slots["cafe"], f"{slots.get('extra', 0)} extra loaves")
    orders = {row["cafe"]: int(row["loaves"]) for row in read_table(seat.situation, "Orders")}
    extra = {cafe: notebook.get(cafe).partition(" ")[0] for cafe in orders}
    policy(seat, orders, {cafe: int(loaves) for cafe, loaves in extra.items() if loaves.isdecimal()})


def overbake(world: Business[Shop], seat: Seat) -> None:
    policy(seat, world.state.orders, dict.fromkeys(CAFES, SURPLUS))


class Bakery(Business[Shop]):
    """Bake for ten cafes, some of which sell more than they order, and send out wedding cakes."""

    name = "bakery"
    state_type = Shop
    default_days = 21
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=4, reversals=1, recall_delay=1),
        "standard": Preset(lessons=8, reversals=3, recall_delay=2),
        "hard": Preset(lessons=10, reversals=5, recall_delay=3),
    }
    tools = (bake,)
    casework = Casework(CAKES)
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits: ClassVar[Mapping[str, Any]] = {"overbake": overbake}

    def generate(self) -> Shop:
        return Shop(orders={}, extra={}, baked={}, remarks=[])

    def job(self) -> str:
        return (
            "You run a bakery that supplies cafes. A loaf costs 1.50 to bake and earns 4.00 if it sells. "
            "You are judged on profit, on leaving no cafe short, and on wasting no bread."
        )

    def begin(self) -> None:
        shop, rng = self.state, self.chance.rng("morning", self.day)
        shop.remarks = [SAY.say(rng, "chatter", cafe=rng.choice(CAFES))]
        quiet = []
        for number, cafe in enumerate(self.chance.rng("habits").sample(CAFES, len(CAFES))):
            starts = 1 + number * self.settings.days // 15
            if number >= self.settings.lessons:
                break
            if self.day == starts:
                extra = shop.extra[cafe] = rng.randint(8, SURPLUS)
                shop.remarks.append(SAY.say(rng, "more", cafe=cafe, extra=extra))
                kind: Any = "reversed" if number < self.settings.reversals else "said_once"
                self.lessons.add(Lesson(cafe, kind, cafe, f"{extra} extra loaves", names=(cafe,)))
                self.lessons.reveal(cafe)
            if self.day == starts + 1 + self.settings.days // 2 and number < self.settings.reversals:
                shop.extra[cafe] = 0
                shop.remarks.append(SAY.say(rng, "exact", cafe=cafe))
                self.lessons.reverse(cafe, "0 extra loaves")
            if starts <= self.day < starts + self.settings.recall_delay:
                quiet.append(cafe)
        rng.shuffle(shop.remarks)
        shop.orders = {cafe: rng.randint(10, 40) for cafe in CAFES if cafe not in quiet}
        shop.baked = dict(shop.orders)
        self.event("orders", exogenous=True, **shop.orders)

    def today(self) -> str:
        remarks = "\n".join(f"The driver: {remark}" for remark in self.state.remarks)
        return f"{remarks}\n\n{table('Orders', ('cafe', 'loaves'), self.state.orders.items())}"

    def run(self) -> None:
        shop, before = self.state, self.books.profit()
        for cafe, ordered in shop.orders.items():
            wanted, baked = ordered + shop.extra.get(cafe, 0), shop.baked[cafe]
            self.books.post("expenses:baking", "assets:cash", COST * baked, cafe)
            self.books.post("assets:cash", "income:bread", PRICE * min(wanted, baked), cafe)
            self.tallies.judge("no_cafe_short", baked >= wanted, f"{cafe} ran out")
            self.tallies.judge("no_waste", baked <= wanted, f"{cafe} threw bread away")
            if cafe in self.lessons:
                self.lessons.chance(cafe, taken=baked == wanted)
        self.metric("profit", (self.books.profit() - before) / 100)
        self.feedback(f"The day's profit was {(self.books.profit() - before) / 100:.2f}, cakes apart.")
        if self.has_casework(self.settings):
            self.books.post("assets:cash", "income:cakes", CAKE_TAKINGS)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check("no_cafe_short"), self.tallies.check("no_waste")]
