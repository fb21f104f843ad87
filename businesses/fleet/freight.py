"""The work that the depot hands to other firms, where what goes wrong must be learned from results."""

from businesses import Cases, Casework, Lag, Rate, Rule

RETAINER = 240_000
"""What the freight contract pays a day, in pence, after the hauliers' and hubs' own charges."""

PALLETS = Cases(
    name="pallets",
    title="Contract pallets",
    count=9,
    traits={
        "region": ("North", "South", "East", "West"),
        "goods": ("boilers", "glazing", "machines", "tiles"),
        "shape": ("cube", "long", "squat", "tall"),
        "shipper": ("Ardent", "Brant", "Corvo", "Delby"),
        "site": ("depot", "farm", "shop", "works"),
    },
    hard_traits={"base": ("block", "euro", "plastic", "skid")},
    decisions=[
        Rate(
            name="haulier",
            tool="book_haulier",
            about="Choose the haulier for pallets.",
            options=("Kestrel", "Maxway", "Norline"),
            mishap="late",
            loss=25_000,
        ),
        Rule(
            name="crating",
            tool="crate",
            about="Have pallets crated.",
            protected="crated",
            mishap="damaged",
            cost=20_000,
            loss=110_000,
        ),
    ],
)
TRAILER = Cases(
    name="night",
    title="Night trailer",
    decisions=[
        Lag(
            name="hub",
            tool="choose_hub",
            about="Choose the hub that sorts tonight's 8 cages.",
            options=("Hinckley", "Rugby", "Tamworth"),
            mishap="cages charged back",
            out_of=8,
            loss=14_000,
        )
    ],
)
CASEWORK = Casework(PALLETS, TRAILER)
