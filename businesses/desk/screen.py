"""The desk's screen."""

from businesses import bullets, table
from businesses.desk.papers import World, morning


def describe_day(world: World) -> str:
    today = morning(world)
    calls = bullets("Heard at the desk this morning", [*today.calls, *world.state.complaints])
    rows = [(e.job, e.customer, e.building, e.says) for e in today.enquiries.values()]
    enquiries = table("Enquiries", ("job", "customer", "building", "says"), rows)
    return f"{calls}\n\n{enquiries}"
