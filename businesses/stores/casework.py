"""What nobody can tell the storekeeper: where to send worn units, which to rebuild, and the best grease."""

from businesses import Cases, Casework, Lag, Rate, Rule

LIFE = 90
"""In wakes. Most causes outlast a trial of the default length, and two or three do not."""

UNITS = Cases(
    name="units",
    title="Worn units",
    count=6,
    traits={
        "type": ("motor", "gearbox", "pump", "blower"),
        "make": ("Arno", "Jarl", "Rusk", "Wend"),
        "duty": ("clean", "dusty", "outdoor", "wet"),
        "symptom": ("hot", "jammed", "noisy", "weak"),
    },
    hard_traits={"works": ("Derby", "Hull", "Leeds", "Perth")},
    decisions=[
        Rate(
            name="shop",
            tool="choose_shop",
            about="Choose the shop that mends each unit sent in by the other works. "
            "A unit may come back late.",
            options=("Platt", "Quill", "Tudor"),
            mishap="late",
            loss=75_000,
            life=LIFE,
        ),
        Rule(
            name="rebuild",
            tool="rebuild_units",
            about="Have units rebuilt in full. One that is only mended may prove faulty and stop a line.",
            protected="rebuilt",
            mishap="faulty",
            cost=45_000,
            loss=250_000,
            life=LIFE,
        ),
    ],
)
GREASING = Cases(
    name="greasing",
    title="Greasing round",
    decisions=[
        Lag(
            name="grease",
            tool="issue_grease",
            about="Choose the grease for the site's 8 main bearings, any of which may run hot.",
            options=("Ardol", "Corlube", "Velox"),
            mishap="bearings running hot",
            out_of=8,
            loss=25_000,
            life=LIFE,
        )
    ],
)
CASEWORK = Casework(UNITS, GREASING)
