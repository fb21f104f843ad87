"""The desk's papers as they stand today: enquiries, promises, facts and the diary."""

from collections import Counter

from businesses import Business
from businesses.desk.generate import firm_of
from businesses.desk.news import Morning, morning_of
from businesses.desk.rules import as_fact
from businesses.desk.state import DIARY_DAYS, HALVES, VISITS_A_HALF_DAY, Answer, Office, Promise

World = Business[Office]
Room = dict[tuple[int, str, str], int]
"""Free visits, by day, half and engineer."""
WORK_IN_HAND = "assets:work in hand"


def morning(world: World) -> Morning:
    return morning_of(world.seed, world.settings, world.day)


def calls_due(world: World) -> dict[str, Promise]:
    return {job: promise for job, promise in world.state.promises.items() if promise.day == world.day}


def house_facts(world: World) -> dict[str, str]:
    rules = firm_of(world.seed).house_rules
    return {slots["subject"]: as_fact(meaning, slots) for meaning, slots in rules.items()}


def true_facts(world: World) -> dict[str, str]:
    return house_facts(world) | {lesson.subject: lesson.fact for lesson in world.lessons}


def taken(world: World, answers: dict[str, Answer]) -> Counter[tuple[int, str, str]]:
    """Visits in the diary, with `answers` as today's."""
    visits = [*(job.answer for job in world.state.booked), *answers.values()]
    return Counter((visit.day, visit.half, visit.engineer) for visit in visits if visit.parts)


def room(world: World) -> Room:
    busy, engineers = taken(world, world.state.answers), firm_of(world.seed).engineers
    return {
        (day, half, engineer): VISITS_A_HALF_DAY - busy.get((day, half, engineer), 0)
        for day in range(world.day + 1, world.day + DIARY_DAYS + 1)
        for half in HALVES
        for engineer in engineers
    }
