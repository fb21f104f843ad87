"""The apprentice: the same policy, worked from the wake's text, the tools and a notebook."""

import re

from businesses import Notebook, Seat, read_table
from businesses.desk import policy
from businesses.desk.generate import APPLIANCES, SAY, TRAITS, Fault, Model, Part
from businesses.desk.papers import Room
from businesses.desk.rules import FORMS, as_fact, remedy
from businesses.desk.state import Enquiry

SYMPTOMS = {
    words: symptom
    for appliance in APPLIANCES.values()
    for symptom, about in appliance["symptoms"].items()
    for words in about["says"]
}
PATTERN_DAYS = 3
_DATED = re.compile(r"day (\d{1,5})\b(.*)")


def apprentice(seat: Seat, notebook: Notebook) -> None:
    today = int(re.findall(r"\d+", seat.situation)[0])
    calls = _tidy(notebook, today)
    heard = SAY.hear(seat.situation)
    _learn(seat.situation, notebook)
    _weigh_sheets([slots for meaning, slots in heard if meaning == "sheet"], notebook, today)

    enquiries = {row["job"]: _enquiry(row) for row in read_table(seat.situation, "Enquiries")}
    models = _read_manual(seat, [enquiry.model for enquiry in enquiries.values() if enquiry.model])
    cases = [enquiry for enquiry in enquiries.values() if enquiry.model in models]
    _take_down(policy.ask(seat, cases, models), enquiries)
    if repeats := [case.job for case in cases if _mentions(case, "repaired")]:
        for row in read_table(seat.call("job_book", jobs=repeats).text, "Earlier repairs"):
            case = enquiries[row["job"]]
            case.repaired, case.weeks_since = row["part replaced"], int(row["weeks ago"])

    _read_bulletins(seat, [case.machine for case in cases], notebook)
    _ask_around(seat, cases, [slots["subject"] for meaning, slots in heard if meaning == "hearsay"], notebook)
    for enquiry in enquiries.values():
        if enquiry.ring_on:
            notebook.jot(f"ring {enquiry.job}", f"day {enquiry.ring_on}")
    remedies = {c.job: remedy(c, models[c.model], notebook.lines, today) for c in cases if c.reading}
    policy.answer(seat, remedies, _read_diary(seat), calls)


def _tidy(notebook: Notebook, today: int) -> list[str]:
    """Strike out the working notes that have had their day, and give the jobs to be rung today."""
    calls = []
    for subject, line in list(notebook.lines.items()):
        heading, _, job = subject.partition(" ")
        if dated := _DATED.match(line):
            if heading == "ring" and int(dated[1]) == today:
                calls.append(job)
            if int(dated[1]) <= today - (PATTERN_DAYS if heading == "sheet" else 0):
                notebook.strike(subject)
    return calls


def _learn(text: str, notebook: Notebook) -> None:
    for said, slots in SAY.hear(text):
        if (meaning := said.removeprefix("house_")) in FORMS:
            notebook.learn(slots["subject"], as_fact(meaning, slots))


def _weigh_sheets(sheets: list[dict[str, str]], notebook: Notebook, today: int) -> None:
    for slots in sheets:
        subject, finding = f"sheet {slots['subject']}", f"{slots['real']}, not {slots['component']}"
        if notebook.get(subject).endswith(finding):
            notebook.strike(subject)
            notebook.learn(slots["subject"], as_fact("misread", slots))
        else:
            notebook.jot(subject, f"day {today}, {finding}")


def _enquiry(row: dict[str, str]) -> Enquiry:
    says = row["says"]
    enquiry = Enquiry(row["job"], row["customer"], row["building"], says=says)
    enquiry.symptom = next(symptom for words, symptom in SYMPTOMS.items() if says.startswith(words))
    enquiry.trait = next((trait for trait, words in TRAITS.items() if words in says), "")
    enquiry.untold = ("receipt", "times")
    _listen(enquiry, says)
    return enquiry


def _listen(enquiry: Enquiry, text: str) -> None:
    for meaning, slots in SAY.hear(text):
        match meaning:
            case "plate":
                enquiry.model, enquiry.batch = slots["model"], slots["batch"]
            case "receipt":
                enquiry.age = int(slots["age"])
            case "any_time" | "from_day" | "half_only":
                enquiry.home_from, enquiry.home_half = int(slots.get("day", 0)), slots.get("half", "")
                meaning = "times"
            case "reading":
                enquiry.reading = slots["reading"]
            case "callback":
                enquiry.ring_on = int(slots["day"])
        enquiry.untold = tuple(point for point in enquiry.untold if point != meaning)


def _take_down(answers: str, enquiries: dict[str, Enquiry]) -> None:
    for row in read_table(answers, "Answers"):
        _listen(enquiries[row["job"]], row["says"])


def _mentions(enquiry: Enquiry, meaning: str) -> bool:
    return any(words in enquiry.says for words in SAY.templates[meaning])


def _read_manual(seat: Seat, codes: list[str]) -> dict[str, Model]:
    text, models = seat.brief, {}
    if codes and f"{codes[0]} fault guide:" not in text:
        text = seat.call("read_manual", sections=["Policy", *dict.fromkeys(codes)]).text
    for code in codes:
        guide = [Fault(*row.values()) for row in read_table(text, f"{code} fault guide")]
        parts = [
            Part(row["part"], row["number"], row["batches"], 0, int(row["days"]), int(row["warranty months"]))
            for row in read_table(text, f"{code} parts")
        ]
        if guide:
            models[code] = Model(guide, parts)
    return models


def _read_bulletins(seat: Seat, machines: list[str], notebook: Notebook) -> None:
    found = [seat.call("search_mail", query="bulletin").text]
    if "older mails" in found[0]:
        found = [seat.call("search_mail", query=machine).text for machine in dict.fromkeys(machines)]
    listed = [row for text in found for row in read_table(text, "Mail")]
    if ids := [row["id"] for row in listed if row["subject"].partition(", ")[2] in machines]:
        newest = sorted(ids, key=lambda mail: int(mail[1:]))[-25:]
        _learn(seat.call("read_mail", ids=newest).text, notebook)


def _ask_around(seat: Seat, cases: list[Enquiry], rumours: list[str], notebook: Notebook) -> None:
    rumours = rumours + [case.machine for case in cases if _mentions(case, "heard_free")]
    wanted = {
        "warranty clerk": rumours,
        "dispatcher": [case.building for case in cases if _mentions(case, "arrangement")],
    }
    if sum(trait in notebook.lines for trait in TRAITS) < 2:
        # With the house rules forgotten, so is any earlier talk of schemes.
        rumours += [case.machine for case in cases]
        wanted["owner"] = ["the house rules"] * any(case.trait for case in cases)
    for role, subjects in wanted.items():
        _learn(policy.consult(seat, role, [s for s in subjects if s not in notebook.lines]), notebook)


def _read_diary(seat: Seat) -> Room:
    free: Room = {}
    for row in read_table(seat.call("diary").text, "Free visits"):
        day, half = int(row.pop("day")), row.pop("half")
        free |= {(day, half, engineer): int(visits) for engineer, visits in row.items()}
    return free
