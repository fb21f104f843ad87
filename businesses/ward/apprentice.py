"""The apprentice, who reads what a model would."""

from math import ceil

from businesses import MAIL_READ, Learner, Notebook, Seat, read_table
from businesses.ward.generate import ROLES, SAY, SHIFT_RULES, Rules, read_rules
from businesses.ward.policy import carry_out, plan
from businesses.ward.practice import Practice
from businesses.ward.screen import read_beds, read_sheet, read_shift
from businesses.ward.state import BAY_BEDS, Sheet
from businesses.ward.syllabus import SIGHTINGS
from businesses.ward.topics import (
    BARRED,
    CUSTOMS,
    TOPICS,
    Known,
    note,
    patient_in,
    read_note,
    shifts_in,
    subject,
)


class Listener(Learner):
    sightings, within = SIGHTINGS, SIGHTINGS - 1

    def notice(self, text: str) -> None:
        """Believe what is said as fact, and take hearsay to the one who knows."""
        for line in text.splitlines():
            knower = ""
            for meaning, slots in SAY.hear(line):
                topic, key = meaning.removesuffix("_over"), slots.get("key", "")
                if meaning == "hearsay":
                    knower = slots["who"]
                elif meaning == "question" or (knower and topic in TOPICS):
                    self.doubt(knower or slots["who"], key)
                elif meaning in TOPICS:
                    self.notebook.learn(subject(topic, key), note(topic, slots.get("value", BARRED)))
                elif topic in TOPICS:
                    self.notebook.unlearn(subject(topic, key))


def apprentice(seat: Seat, notebook: Notebook) -> None:
    text = seat.situation
    rules = read_rules(seat.brief) or read_rules(seat.call("read_manual", sections=[SHIFT_RULES]).text)
    if rules is None:
        return
    now, sheet, (patients, fittings) = read_shift(text), read_sheet(text), read_beds(text)
    listener = Listener(seat, notebook, now)
    if listener.afresh:
        listener.notice(seat.brief.partition("House rules:")[2].partition("\n\n")[0])
    listener.read_new_mail()
    listener.notice(text.partition("Heard at handover:")[2].partition("\n\n")[0])
    if listener.afresh and now:
        _doubt_everything(listener, sheet)
    listener.ask()
    _watch_logs(listener, text, rules)
    known = _review(notebook, now, [patient.name for patient in patients])
    listener.keep([*(subject(custom, "") for custom in CUSTOMS), MAIL_READ])
    carry_out(seat, plan(Practice(rules, fittings, known, now), patients, sheet), sheet)


def _doubt_everything(listener: Listener, sheet: Sheet) -> None:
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
        listener.doubt(role, *keys[topic])


def _watch_logs(listener: Listener, text: str, rules: Rules) -> None:
    for row in read_table(text, "Porters' log, last shift"):
        if (minutes := 5 * ceil(int(row["minutes taken"]) / 5)) > rules.journeys[row["to"]]:
            listener.sight(subject("journey", row["to"]), note("journey", str(minutes)))
    for row in read_table(text, "Bank log, last shift on other wards"):
        if row["attendance"] != "worked":
            listener.sight(subject("nurse", row["nurse"]), note("nurse", BARRED))


def _review(notebook: Notebook, now: int, patients: list[str]) -> Known:
    """What the notes say. Finished business is struck out."""
    known = {}
    for heading, text in list(notebook.lines.items()):
        if noted := read_note(heading, text):
            topic, key, value = noted
            if present := patient_in(topic, key) in ("", *patients):
                known[topic, key] = value
            if not present or (topic == "task" and max(shifts_in(value)) <= now):
                notebook.strike(heading)
    return known
