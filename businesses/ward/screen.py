"""The ward's boards as text, and how a scripted reader gets them back."""

import re

from businesses import bullets, read_table, table
from businesses.ward.generate import hospital
from businesses.ward.state import (
    BEDS,
    OUT,
    SHIFTS,
    Call,
    Patient,
    Report,
    Rota,
    Sheet,
    Trip,
    World,
    now,
    shift_number,
    when,
)

WAITING, EMPTY = "waiting", "(empty)"
NO_CLOSURES = "The board never shows closures, so an empty bed may be out of use."


def describe_day(world: World) -> str:
    return "\n\n".join([handover_text(world), bed_board(world), work_text(world)])


def handover_text(world: World) -> str:
    handover = world.state.handover
    attendance = (
        (nurse, "worked" if came else "did not come") for nurse, came in sorted(handover.bank_log.items())
    )
    earlier = "Earlier mail" if now(world) else "Unread mail from before you started"
    parts = [
        f"It is the start of the {SHIFTS[world.shift]} shift ({when(now(world))}).",
        bullets("Heard at handover", handover.remarks),
        table("Porters' log, last shift", ("to", "minutes taken"), sorted(handover.porters_log.items())),
        table("Bank log, last shift on other wards", ("nurse", "attendance"), attendance),
        table("New mail", ("id", "from", "subject"), handover.mail)
        + f"\n{earlier} is on file (search_mail).",
    ]
    if handover.outside_mail:
        parts.append(f"Mail from outside the hospital:\n{handover.outside_mail}")
    return "\n\n".join(parts)


def bed_board(world: World) -> str:
    fittings, rows = hospital(world.seed).fittings, []
    for bed in (*BEDS, OUT, ""):
        lying = [(p.name, p.sex, str(p.age), p.need, p.alert) for p in world.state.patients if p.bed == bed]
        for cells in lying or [(EMPTY, "-", "-", "-", "-")] * (bed in BEDS):
            rows.append((bed or WAITING, fittings.get(bed, "-"), *cells))
    board = table("Bed board", ("bed", "fitting", "patient", "sex", "age", "need", "alert"), rows)
    return f"{board}\n{NO_CLOSURES}"


def work_text(world: World) -> str:
    sheet = world.state.sheet
    return "\n\n".join(
        [
            f"Next shift ({when(now(world) + 1)}): {len(world.state.patients)} patients on the list "
            f"(boarded out and waiting included), nurses rostered {sheet.rota.rostered}.",
            table("Bank offers", ("nurse", "rate"), sheet.rota.offers.items()),
            table(
                "Trips", ("ref", "patient", "to", "at"), ((t.ref, t.patient, t.to, t.at) for t in sheet.trips)
            ),
            table(
                "Calls waiting",
                ("ref", "about", "caller", "standing"),
                ((c.ref, c.patient, c.caller, c.standing) for c in sheet.calls),
            ),
            table("Reports", ("ref", "problem"), ((r.ref, r.problem) for r in sheet.reports)),
        ]
    )


def read_shift(text: str) -> int:
    day, shift = re.findall(r"It is the start of the \w+ shift \(day (\d+) (\w+)\)", text)[0]
    return shift_number(int(day), SHIFTS.index(shift))


def read_beds(text: str) -> tuple[list[Patient], dict[str, str]]:
    """The patients, and the beds' fittings."""
    rows = read_table(text, "Bed board")
    patients = [
        Patient(r["patient"], r["sex"], int(r["age"]), r["need"], r["alert"], r["bed"].replace(WAITING, ""))
        for r in rows
        if r["patient"] != EMPTY
    ]
    return patients, {row["bed"]: row["fitting"] for row in rows if row["fitting"] != "-"}


def read_sheet(text: str) -> Sheet:
    offers = {row["nurse"]: int(row["rate"]) for row in read_table(text, "Bank offers")}
    return Sheet(
        [Trip(row["ref"], row["patient"], row["to"], row["at"]) for row in read_table(text, "Trips")],
        [Call(r["ref"], r["about"], r["caller"], r["standing"]) for r in read_table(text, "Calls waiting")],
        [Report(row["ref"], row["problem"]) for row in read_table(text, "Reports")],
        Rota(int(re.findall(r"nurses rostered (\d+)", text)[0]), offers),
    )
