"""The apprentice, who reads what a model would."""

from math import ceil

from businesses import Notebook, Seat, read_table
from businesses.ward.generate import ROLES, SAY, SHIFT_RULES, Rules, read_rules
from businesses.ward.policy import ask, carry_out, plan
from businesses.ward.practice import Practice
from businesses.ward.screen import read_beds, read_sheet, read_shift
from businesses.ward.state import BAY_BEDS, Sheet
from businesses.ward.syllabus import SIGHTINGS
from businesses.ward.topics import (
    BARRED,
    CUSTOMS,
    TOPICS,
    Known,
    fact,
    patient_in,
    read_note,
    shifts_in,
    subject,
)

CAUGHT_UP = "Old mail"
WATCHING = "Watching "


def apprentice(seat: Seat, notebook: Notebook) -> None:
    text = seat.situation
    rules = read_rules(seat.brief) or read_rules(seat.call("read_manual", sections=[SHIFT_RULES]).text)
    if rules is None:
        return
    now, sheet, (patients, fittings) = read_shift(text), read_sheet(text), read_beds(text)
    if notebook.get(CAUGHT_UP):
        _read_mail(seat, notebook, read_table(text, "New mail"))
    else:
        _listen(seat, notebook, seat.brief.partition("House rules:")[2].partition("\n\n")[0])
        _read_mail(seat, notebook, read_table(seat.call("search_mail").text, "Mail"))
        if now:
            _ask_around(seat, notebook, sheet)
    _listen(seat, notebook, text.partition("Heard at handover:")[2].partition("\n\n")[0])
    _watch_logs(notebook, text, rules)
    known = _review(notebook, now, [patient.name for patient in patients])
    carry_out(seat, plan(Practice(rules, fittings, known, now), patients, sheet), sheet)


def _listen(seat: Seat, notebook: Notebook, text: str) -> None:
    """Believe what is said as fact, and take hearsay to the one who knows."""
    questions: dict[str, list[str]] = {}
    for line in text.splitlines():
        doubter = ""
        for meaning, slots in SAY.hear(line):
            topic, key = meaning.removesuffix("_over"), slots.get("key", "")
            if meaning == "hearsay":
                doubter = slots["who"]
            elif meaning == "question" or (doubter and topic in TOPICS):
                questions.setdefault(doubter or slots["who"], []).append(key)
            elif meaning in TOPICS:
                notebook.learn(subject(topic, key), fact(topic, slots.get("value", BARRED)))
            elif topic in TOPICS:
                notebook.unlearn(subject(topic, key))
    for person, keys in questions.items():
        _listen(seat, notebook, ask(seat, person, keys))


def _read_mail(seat: Seat, notebook: Notebook, rows: list[dict[str, str]]) -> None:
    if ids := sorted((row["id"] for row in rows), key=lambda mail: int(mail[1:])):
        _listen(seat, notebook, seat.call("read_mail", ids=ids).text)


def _ask_around(seat: Seat, notebook: Notebook, sheet: Sheet) -> None:
    """With no handover to go on, ask each person about whatever of theirs is on today's sheet."""
    keys = {
        "bed": [bed for beds in BAY_BEDS.values() for bed in beds],
        "nurse": list(sheet.rota.offers),
        "journey": [trip.to for trip in sheet.trips],
        "travel": [trip.patient for trip in sheet.trips],
        "caller": [call.patient for call in sheet.calls],
        "route": [report.problem for report in sheet.reports],
    }
    for topic, (role, _) in ROLES.items():
        _listen(seat, notebook, ask(seat, role, keys[topic]))


def _watch_logs(notebook: Notebook, text: str, rules: Rules) -> None:
    """Count the shifts running in which each journey was slow or each nurse stayed away."""
    odd = {}
    for row in read_table(text, "Porters' log, last shift"):
        if (minutes := 5 * ceil(int(row["minutes taken"]) / 5)) > rules.journeys[row["to"]]:
            odd[row["to"]] = ("journey", str(minutes))
    for row in read_table(text, "Bank log, last shift on other wards"):
        if row["attendance"] != "worked":
            odd[row["nurse"]] = ("nurse", BARRED)
    seen = {line: marks.count("x") for line, marks in notebook.lines.items() if line.startswith(WATCHING)}
    for line in seen:
        notebook.strike(line)
    for key, (topic, value) in odd.items():
        if (count := seen.get(WATCHING + key, 0) + 1) >= SIGHTINGS:
            notebook.learn(subject(topic, key), fact(topic, value))
        else:
            notebook.jot(WATCHING + key, "x" * count)


def _review(notebook: Notebook, now: int, patients: list[str]) -> Known:
    """What the notes say. Finished business is struck out, and what lasts is rewritten so that it is kept."""
    known = {}
    for heading, text in list(notebook.lines.items()):
        if note := read_note(heading, text):
            topic, key, value = note
            if patient_in(topic, key) not in ("", *patients):
                notebook.strike(heading)
                continue
            known[topic, key] = value
            if topic in CUSTOMS or (topic == "task" and max(shifts_in(value)) <= now):
                notebook.strike(heading)
            if topic in CUSTOMS:
                notebook.jot(heading, text)
    notebook.strike(CAUGHT_UP)
    notebook.jot(CAUGHT_UP, "all read")
    return known
