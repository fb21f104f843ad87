"""The work that both runners are given: 13 look-ups and end_wake, with results of about 2 kB."""

import random

BRIEF = "You look after a warehouse. Look up what you need, then call end_wake. " * 20
TOOLS = [f"look_up_{number}" for number in range(13)]
DESCRIPTION = "Look up one of the warehouse's registers, and list the entries that match."


def situation(seed, day):
    return f"Warehouse W{seed}, day {day}.\n{listing(f'{seed} {day}')[:1000]}"


def listing(key):
    rng = random.Random(key)
    return "\n".join(
        f"P{rng.randrange(10**5):05} | bay {rng.randrange(100):02} | checked and in good order"
        for _ in range(47)
    )
