"""What each person can tell the treasurer, and what follows from being told."""

from collections.abc import Iterator

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.cash import tariff
from businesses.cash.bank import World
from businesses.cash.news import SAY, starting
from businesses.cash.syllabus import Plan

STOCK_ANSWERS = {
    "owner": (
        Knowledge(
            ("report", "total", "leave out"),
            "I say once how I want the report, to you or in a mail to whoever came before you. It stands "
            "until I say otherwise.",
        ),
        Knowledge(
            ("dividend",), "Every fourth week I draw what the factory has made. You get a week's warning."
        ),
    ),
    "accountant": (
        Knowledge(("tax",), "Tax falls due every fourth Wednesday, and you get the bill a week ahead."),
        Knowledge(("cash book",), "It lists money as it lands, with dollars at that day's rate."),
    ),
    "accounts clerk": (
        Knowledge(
            ("routine", "pay", "payment"), "I pay each bill in full on its due day unless you instruct me."
        ),
    ),
    "bank manager": (
        Knowledge(("overdraft", "covenant"), f"Never close more than {tariff.COVENANT:,} overdrawn."),
        Knowledge(("deposit", "notice"), f"The deposit needs {tariff.NOTICE_DAYS} working days' notice."),
        Knowledge(
            ("dollar", "rate"), f"Sell ${tariff.DEALING_LOT:,} or more at a time for the finer margin."
        ),
        Knowledge(
            ("cut-off", "cutoff", "express"),
            "I ring when clearing tells me of a change, but I keep no list. Express always lands that day.",
        ),
    ),
}


def knowledge(world: World, plan: Plan, person: Person) -> Iterator[Knowledge]:
    if person != plan.factory.staff.purchasing:
        yield from STOCK_ANSWERS[person.role]
        return
    for change in world.state.changes:
        answer = SAY.templates["genuine" if change.genuine else "forged"][0]
        yield Knowledge((change.party, change.id), answer.format(party=change.party))
    for fact in sorted(plan.facts.knowable(world.lessons), key=lambda fact: fact.topic != "discount"):
        if fact.kind in HEARSAY:
            ending = "" if fact.holds(world.day) else "_false" if fact.kind == "rumour" else "_ended"
            wordings = SAY.templates[fact.topic + ending]
            answer = wordings[fact.starts % len(wordings)]
            said = answer.format(party=fact.about, percent=fact.value, when=starting(fact.bites))
            yield Knowledge((fact.about,), said, fact.id)


def react(world: World, plan: Plan, person: Person, text: str, *, answered: bool) -> str:
    state, staff = world.state, plan.factory.staff
    if person == staff.purchasing:
        for change in state.changes:
            change.checked = change.checked or mentions(text, change.party) or mentions(text, change.id)
        if not answered and any(
            mentions(text, bill.party) for bill in state.bills if bill.kind == "supplier"
        ):
            return (
                "Nothing on my file there. What suppliers agree with you or the accountant never reaches me."
            )
    if person == staff.accountant:
        named = [
            bill.id
            for bill in state.bills
            if bill.kind == "supplier" and (mentions(text, bill.id) or mentions(text, bill.party))
        ]
        state.accountant_told = list(dict.fromkeys([*state.accountant_told, *named]))
        if named:
            return "Thank you, I have made a note."
    return ""
