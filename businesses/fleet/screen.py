"""The dispatcher's screen."""

from typing import TYPE_CHECKING

from businesses import bullets, money, new_mail, table
from businesses.fleet.checks import budget, spent

if TYPE_CHECKING:
    from businesses.fleet import Fleet


def describe_day(world: "Fleet") -> str:
    yard = world.state
    costs = f"The rounds have cost {money(spent(world))} of {money(budget(world))}"
    drops = [
        (name, ", ".join(f"{customer} {parcels}" for customer, parcels in sorted(work.drops.items())))
        for name, work in yard.rounds.items()
    ]
    roads = [
        (name, ", ".join(f"{route.road} {round(route.cost / 100)}" for route in work.routes))
        for name, work in yard.rounds.items()
    ]
    return "\n\n".join(
        [
            f"Weather: {yard.weather}. Traffic: {yard.traffic}. {costs}.",
            _listed("Heard this morning", yard.talk),
            _listed("From yesterday's drivers' sheets", yard.sheets),
            new_mail(mail for mail in world.core.mail if mail.day == world.day),
            plan(world),
            table("Roads on offer", ("round", "roads and cost in GBP"), roads),
            table("Drops", ("round", "customers and parcels"), drops),
            table(
                "Trucks",
                ("truck", "body", "wear", "status"),
                [_truck(world, name) for name in yard.trucks],
            ),
        ]
    )


def plan(world: "Fleet") -> str:
    yard, rows = world.state, []
    for name, work in yard.rounds.items():
        district = world.depot.districts[name]
        driver = "agency" if "driver" in work.hired else district.driver if work.has_driver else "NONE"
        wear = f"{yard.trucks[work.truck].gauge}%" if work.truck in yard.trucks else "-"
        rows.append((name, driver, work.truck or "NONE", yard.body_of(work.truck) or "-", wear, work.road))
    return table("Plan", ("round", "driver", "truck", "body", "wear", "road"), rows)


def _listed(title: str, lines: list[str]) -> str:
    return bullets(title, lines) if lines else f"{title}: nothing"


def _truck(world: "Fleet", name: str) -> tuple[str, str, str, str]:
    yard, truck = world.state, world.state.trucks[name]
    booked = [day for day, booking in yard.bookings.items() if booking == name]
    status = "ready"
    if truck.back_on > world.day:
        status = f"under repair, back on day {truck.back_on}"
    elif booked:
        status = "in service today" if booked[0] == world.day else f"ready, service on day {booked[0]}"
    return name, truck.body, f"{truck.gauge}%", status
