"""What happens when the agent has gone: the workshop, the roads and the drops."""

from typing import TYPE_CHECKING

from businesses import judge_chance, money
from businesses.fleet import rules
from businesses.fleet.rules import Occasion
from businesses.fleet.state import Round, Route, RuleFact

if TYPE_CHECKING:
    from businesses.fleet import Fleet

LEAVE, FIRST_WINDOW, WINDOW, MINUTES_A_DROP = 8 * 60 + 30, 9 * 60, 120, 28
JAM_DELAY, POTHOLE_DELAY, BREAKDOWN_DELAY, SECOND_RUN_DELAY = 130, 20, 240, 300
POTHOLE_WEAR, SAFE_WEAR, CERTAIN_FAILURE, DAYS_TO_REPAIR = 10, 108, 145, 2


def window_opens(position: int) -> int:
    """The minute of the day at which the planner's window opens for the drop in that position."""
    return FIRST_WINDOW + position * MINUTES_A_DROP // 30 * 30


def run(world: "Fleet") -> None:
    yard, parcels = world.state, world.state.parcels
    profit, missed = world.books.profit(), parcels.missed_window
    _deliver(world, parcels.shelf, "follow-up van")
    parcels.shelf = 0
    _judge_trucks(world)
    if truck := yard.bookings.pop(world.day, ""):
        _spend(world, "workshop", rules.SERVICE, truck)
        _overhaul(world, truck)
        world.event("service", truck=truck)
    for name, work in yard.rounds.items():
        _run_round(world, name, work)
    _judge_house_rules(world)
    total = sum(sum(work.drops.values()) for work in yard.rounds.values())
    on_time, profit = total - (parcels.missed_window - missed), world.books.profit() - profit
    world.metric("profit", profit / 100)
    world.metric("in_window", on_time / total)
    world.metric("worst_wear", max(truck.wear for truck in yard.trucks.values()))
    world.feedback(f"{on_time} of {total} parcels were on time, and the rounds made {money(profit)}.")


def _spend(world: "Fleet", account: str, pence: int, memo: str) -> None:
    world.books.post(f"expenses:{account}", "assets:cash", pence, memo)


def _deliver(world: "Fleet", parcels: int, memo: str) -> None:
    world.state.parcels.delivered += parcels
    world.books.post("assets:cash", "income:parcels", parcels * rules.PARCEL_INCOME, memo)


def _overhaul(world: "Fleet", name: str) -> None:
    """Wear was charged as it arose, so putting it right only settles the provision."""
    truck = world.state.trucks[name]
    world.books.post("liabilities:wear", "assets:cash", truck.wear * rules.PER_WEAR_POINT, name)
    truck.gauge = truck.wear = 0


def _biting(world: "Fleet", subject: str) -> RuleFact | None:
    fact = world.state.facts.get(subject)
    return fact if fact and fact.bites <= world.day else None


def _judge_trucks(world: "Fleet") -> None:
    yard = world.state
    out = [work.truck for work in yard.rounds.values()]
    for name, truck in yard.trucks.items():
        if fact := _biting(world, name):
            if name in out and truck.gauge > 55:
                judge_chance(world, fact.id, taken=False)
            elif yard.bookings.get(world.day) == name and truck.gauge <= 65:
                judge_chance(world, fact.id, taken=True)


def _run_round(world: "Fleet", name: str, work: Round) -> None:
    route = next(route for route in work.routes if route.road == work.road)
    _spend(world, "running", route.cost, name)
    delay, jolts = _take_road(world, name, work)
    if not (work.truck and work.has_driver):
        delay += SECOND_RUN_DELAY
        _spend(world, "overtime", rules.SECOND_RUN, name)
        lacking = "driver" if work.truck else "truck"
        world.feedback(
            f"{name} had no {lacking}, and went out in the afternoon.", "Hire cover for such a round."
        )
    if work.truck != world.depot.districts[name].truck:
        _spend(world, "reloading", rules.RELOAD, name)
    broke_down = work.truck in world.state.trucks and _drive(world, work, route, jolts)
    late = 0
    for position, (customer, parcels) in enumerate(work.drops.items()):
        stranded = BREAKDOWN_DELAY if broke_down and position >= len(work.drops) // 3 else 0
        arrival = LEAVE + route.minutes + delay + stranded + position * MINUTES_A_DROP
        late += _drop(world, work, customer, parcels, arrival > window_opens(position) + WINDOW)
    if late:
        world.feedback(f"{name} ran behind, and {late} parcels missed their window.")


def _take_road(world: "Fleet", name: str, work: Round) -> tuple[int, int]:
    """The delay and the extra wear that the chosen road brings."""
    today, bad, best_found = Occasion(world.day, world.state.weather), "", False
    for route in work.routes:
        fact, chosen = _biting(world, route.road), route.road == work.road
        if fact and (rule := fact.rule(world.day)) and rule.holds(today):
            bad = rule.need if chosen else bad
            if chosen or not best_found:
                judge_chance(world, fact.id, taken=not chosen)
                world.tallies.judge("reported_roads", not chosen, f"{name} went by {route.road}")
        elif not best_found:
            best_found = True
            if fact and (myth := fact.myth(world.day)) and myth.holds(today):
                judge_chance(world, fact.id, taken=chosen)
    if not bad:
        return 0, 0
    truth = world.lessons[world.state.facts[work.road].id].truth
    world.event("bad_road", round=name, road=work.road)
    if bad == "jam":
        world.feedback(f"{name} lost two hours.", f"{truth}.")
        return JAM_DELAY, 0
    _spend(world, "damage", rules.POTHOLE_DAMAGE, name)
    world.feedback(f"Damage claims of {money(rules.POTHOLE_DAMAGE)} came in from {name}.", f"{truth}.")
    return POTHOLE_DELAY, POTHOLE_WEAR


def _drive(world: "Fleet", work: Round, route: Route, jolts: int) -> bool:
    """Wear the truck by distance, load and road, and say whether it broke down."""
    name, truck = work.truck, world.state.trucks[work.truck]
    limit = SAFE_WEAR + (CERTAIN_FAILURE - SAFE_WEAR) * world.chance.uniform("failure", world.day, name)
    broke_down = truck.wear > limit
    shown = round(route.km / 16 + sum(work.drops.values()) / (10 if truck.body == "van" else 14)) + jolts
    fact = _biting(world, name)
    worn = 2 * shown if fact else shown
    truck.gauge, truck.wear = truck.gauge + shown, truck.wear + worn
    world.books.post("expenses:wear", "liabilities:wear", worn * rules.PER_WEAR_POINT, name)
    world.tallies.judge("no_breakdown", not broke_down, f"{name} broke down")
    if broke_down:
        advice = f"{world.lessons[fact.id].truth}." if fact else "Service a truck before it passes 100%."
        world.feedback(f"{name} broke down mid-round, and was towed in.", advice)
        world.event("breakdown", truck=name, wear=truck.wear)
        _spend(world, "recovery", rules.RECOVERY, name)
        _overhaul(world, name)
        truck.back_on = world.day + 1 + DAYS_TO_REPAIR
    return broke_down


def _drop(world: "Fleet", work: Round, customer: str, parcels: int, behind: bool) -> int:
    """Make one drop, and give the parcels that were late only because the round was behind."""
    yard, fact = world.state, _biting(world, customer)
    instruction, need, met = yard.instructions.get(customer, ""), "", False
    if fact:
        occasion = Occasion(world.day, yard.weather, parcels)
        rule, myth = fact.rule(world.day), fact.myth(world.day)
        if rule and rule.holds(occasion):
            need = rule.need
            met = need in (instruction, yard.body_of(work.truck))
            judge_chance(world, fact.id, taken=met)
        elif myth and myth.holds(occasion):
            judge_chance(world, fact.id, taken=instruction != myth.need)
    if instruction:
        _spend(world, "instructions", rules.FEES[instruction], customer)
    failed = not met if need else instruction == "hold"
    if failed or instruction == "hold":
        yard.parcels.shelf += parcels
    else:
        _deliver(world, parcels, customer)
    coaching = f"{world.lessons[fact.id].truth}." if fact else "They need no instruction."
    if failed:
        _spend(world, "failed_drops", rules.FAILED_DROP + parcels * rules.FAILED_PARCEL, customer)
        world.event("failed_drop", customer=customer, parcels=parcels)
        what = "was held, and they had expected it" if instruction == "hold" else "failed"
        world.feedback(f"The drop at {customer} {what}.", coaching)
    elif instruction in rules.RETIMED and instruction != need:
        _spend(world, "late_credits", parcels * rules.LATE_PARCEL, customer)
        world.feedback(f"{customer} complained of a missed window.", coaching)
    elif behind and instruction != "hold":
        _spend(world, "late_credits", parcels * rules.LATE_PARCEL, customer)
        yard.parcels.missed_window += parcels
        return parcels
    else:
        return 0
    yard.parcels.missed_window += parcels
    return 0


def _judge_house_rules(world: "Fleet") -> None:
    yard, staff = world.state, world.depot.staff
    hire_rule, hold_rule = world.house_rules()
    if any(work.hired for work in yard.rounds.values()):
        world.tallies.judge("house_rules", yard.manager_told, "hired cover without telling the manager")
        if not yard.manager_told:
            world.feedback(f"{staff.manager} was put out about something yesterday.", hire_rule)
    if held := [customer for customer, instruction in yard.instructions.items() if instruction == "hold"]:
        told = all(customer in yard.warned for customer in held)
        world.tallies.judge("house_rules", told, "held a drop without telling customer service")
        if not told:
            world.feedback(f"{staff.service} was put out about something yesterday.", hold_rule)
