"""The apprentice: the same policy, worked from the wake's text, the tools and a notebook."""

from businesses import Learner, Notebook, Seat, numbers, read_table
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


class Listener(Learner):
    sightings, within = 2, 2

    def notice(self, text: str) -> None:
        for said, slots in SAY.hear(text):
            if (meaning := said.removeprefix("house_")) in FORMS:
                self.notebook.learn(slots["subject"], as_fact(meaning, slots))
            elif said == "sheet":
                self.sight(
                    slots["subject"],
                    as_fact("misread", slots),
                    sign=f"{slots['real']}, not {slots['component']}",
                )
            elif said == "hearsay":
                self.doubt_unknown("warranty clerk", [slots["subject"]])

    def doubt_unknown(self, who: str, subjects: list[str]) -> None:
        self.doubt(who, *(subject for subject in subjects if not self.notebook.get(subject)))


def apprentice(seat: Seat, notebook: Notebook) -> None:
    today = numbers(seat.situation)[0]
    calls, listener = _calls_due(notebook, today), Listener(seat, notebook, today)
    listener.notice(seat.situation)
    enquiries = {row["job"]: _enquiry(row) for row in read_table(seat.situation, "Enquiries")}
    models = _read_manual(seat, [enquiry.model for enquiry in enquiries.values() if enquiry.model])
    cases = [enquiry for enquiry in enquiries.values() if enquiry.model in models]
    _take_down(policy.ask(seat, cases, models), enquiries)
    if repeats := [case.job for case in cases if _mentions(case, "repaired")]:
        for row in read_table(seat.call("job_book", jobs=repeats).text, "Earlier repairs"):
            case = enquiries[row["job"]]
            case.repaired, case.weeks_since = row["part replaced"], int(row["weeks ago"])

    _read_bulletins(listener, [case.machine for case in cases])
    _ask_around(listener, cases)
    for enquiry in enquiries.values():
        if enquiry.ring_on:
            notebook.jot(f"ring {enquiry.job}", f"day {enquiry.ring_on}")
    remedies = {c.job: remedy(c, models[c.model], notebook.lines, today) for c in cases if c.reading}
    policy.answer(seat, remedies, _read_diary(seat), calls)


def _calls_due(notebook: Notebook, today: int) -> list[str]:
    """Strike out the reminders that have had their day, and give the jobs to be rung today."""
    calls = []
    for subject, line in list(notebook.lines.items()):
        if subject.startswith("ring ") and (day := max(numbers(line), default=0)) <= today:
            notebook.strike(subject)
            if day == today:
                calls.append(subject.removeprefix("ring "))
    return calls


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


def _read_bulletins(listener: Listener, machines: list[str]) -> None:
    """Mail comes unannounced, so it is searched for by the day's machines."""
    seat = listener.seat
    found = [seat.call("search_mail", query="bulletin").text]
    if "older mails" in found[0]:
        found = [seat.call("search_mail", query=machine).text for machine in dict.fromkeys(machines)]
    listed = [row for text in found for row in read_table(text, "Mail")]
    listener.read(row["id"] for row in listed if row["subject"].partition(", ")[2] in machines)


def _ask_around(listener: Listener, cases: list[Enquiry]) -> None:
    # With the house rules forgotten, so is any earlier talk of schemes.
    forgot = sum(trait in listener.notebook.lines for trait in TRAITS) < 2
    listener.doubt_unknown(
        "warranty clerk", [c.machine for c in cases if forgot or _mentions(c, "heard_free")]
    )
    listener.doubt_unknown("dispatcher", [c.building for c in cases if _mentions(c, "arrangement")])
    if forgot and any(case.trait for case in cases):
        listener.doubt("owner", "the house rules")
    listener.ask()


def _read_diary(seat: Seat) -> Room:
    free: Room = {}
    for row in read_table(seat.call("diary").text, "Free visits"):
        day, half = int(row.pop("day")), row.pop("half")
        free |= {(day, half, engineer): int(visits) for engineer, visits in row.items()}
    return free
