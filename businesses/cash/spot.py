"""The spot trade, which holds the inferred lessons: small lots for one-off buyers, and the village shops."""

from businesses import Cases, Casework, Lag, Rate, Rule
from businesses.cash import bank
from businesses.cash.bank import World

DAILY_MARGIN = 4_200
"""What the trade earns in a working day, in crowns. Left to the routine, it loses about as much."""
LIFE = 220
"""In wakes. Seven causes are live at once, so about two change in a quarter."""

LOTS = Cases(
    name="lots",
    title="Spot lots",
    count=5,
    traits={
        "region": ("coast", "hills", "islands", "plains"),
        "trade": ("blender", "grocer", "hotel", "packer"),
        "grade": ("broken", "dust", "leaf", "tips"),
        "pays by": ("draft", "giro", "note", "wire"),
        "broker": ("Amin", "Costa", "Reyes", "Singh"),
    },
    hard_traits={"sent by": ("air", "lorry", "rail", "sea")},
    decisions=[
        Rate(
            name="bank",
            tool="choose_banks",
            about="Choose the bank that clears each lot's papers.",
            options=("Harbour", "National", "Union"),
            mishap="held up",
            loss=900_00,
            life=LIFE,
            best_risk=10,
            other_risk=42,
        ),
        Rule(
            name="guarantee",
            tool="guarantee_lots",
            about="Have the broker guarantee payment for some lots.",
            protected="guaranteed",
            mishap="unpaid",
            cost=500_00,
            loss=3_000_00,
            life=LIFE,
        ),
    ],
)
ROUND = Cases(
    name="round",
    title="Shop round",
    decisions=[
        Lag(
            name="collector",
            tool="send_collector",
            about="Choose the agency that collects today's 8 cheques from the shops.",
            options=("Kestrel", "Lotus", "Mercury"),
            mishap="cheques bounced",
            out_of=8,
            loss=300_00,
            life=LIFE,
            best_risk=22,
            other_risk=38,
        )
    ],
)
CASEWORK = Casework(LOTS, ROUND)


def take_margin(world: World) -> None:
    """The trade has an account of its own, so that its luck never reaches the covenant or the report."""
    bank.post(world, "assets:spot", "income:spot", DAILY_MARGIN)
