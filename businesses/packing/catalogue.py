"""What goes into a packing line, and when the engineer releases each part for buying."""

from typing import NamedTuple

from businesses import weekday

LINE_DAYS = 112
START_UP = 106
BUYING_DAYS = 14


class Item(NamedTuple):
    """`pounds` is a typical price, `air` a typical draw in l/min, and `release` a day of the line's 112."""

    code: str
    name: str
    pounds: int
    release: int
    lead: int
    powered: bool = True
    air: int = 0
    film: bool = False
    handed: bool = False


ITEMS = {
    item.code: item
    for item in (
        Item("PLINTH", "floor plinth", 3_900, 1, 14, powered=False),
        Item("ELEVATOR", "bucket elevator", 11_000, 8, 28, handed=True),
        Item("SEALER", "bag former and sealer", 32_000, 18, 49, air=450, film=True),
        Item("FILLER", "multihead filler", 29_000, 22, 49, air=200),
        Item("VALVER", "valve applicator", 13_000, 25, 35, air=150, film=True),
        Item("NITROGEN", "nitrogen generator", 14_000, 29, 28, air=600),
        Item("WEIGHER", "checkweigher", 15_000, 36, 35, air=80, handed=True),
        Item("DETECTOR", "metal detector", 12_000, 39, 21, handed=True),
        Item("PACKER", "case packer", 22_000, 43, 35, air=300, handed=True),
        Item("CODER", "date coder", 9_000, 50, 21, film=True),
        Item("CONVEYORS", "conveyor set", 17_000, 53, 28, handed=True),
        Item("COMPRESSOR", "air compressor", 16_000, 57, 21),
        Item("ELECTRICS", "panel and electrical work", 15_000, 64, 14),
        Item("FILM", "first run of printed film", 9_000, 67, 14, powered=False, film=True),
        Item("GUARDS", "perimeter guarding", 8_000, 71, 10, powered=False),
        Item("SPARES", "start-up spares kit", 4_000, 78, 7, powered=False),
    )
}
COMPRESSOR = "COMPRESSOR"
HANDS = ("left", "right")
DOORS = ("dock", "yard", "annexe")
TESTS = ("welds", "fixings", "dimensions", "finish", "materials", "alignment")


def most_air(item: Item) -> int:
    """The thirstiest build that any vendor offers."""
    return item.air * 120 // 100


def is_wake(day: int) -> bool:
    return weekday(day) in (0, 3)


def wake_from(day: int) -> int:
    """The first Monday or Thursday on or after `day`."""
    return day + (0, 2, 1, 0, 3, 2, 1)[weekday(day)]
