"""The apprentice: the same policy, on what the screen, the tools and its notebook tell it."""

import re

from businesses import Notebook, Seat, read_table
from businesses.contract import MAILBOX_SIZE
from businesses.fleet.policy import Job, Vehicle, View, ask_about, dispatch
from businesses.fleet.rules import ALWAYS, NEEDS, REFERENCE, Rule, read_rule
from businesses.fleet.speech import PHRASES, SAY, WHEN
from businesses.fleet.syllabus import SHEET_MEMORY

MAIL_READ, SIGHTING = "Mail read up to", "Sheet for "
_CONDITION = {phrase: when for when, phrases in WHEN.items() for phrase in phrases}


def apprentice(seat: Seat, notebook: Notebook) -> None:
    view = _read_screen(seat.situation)
    starting_afresh = not notebook.lines
    listener = _Listener(seat, notebook, view.day)
    listener.take_in(_unread_mail(seat, notebook))
    listener.take_in(seat.situation.partition("Heard this morning")[2])
    if starting_afresh and view.day > 1:
        # With no notes, the office is the only memory, so it asks about all of today's work.
        listener.doubts["customer"] += [name for job in view.jobs for name in job.drops]
        listener.doubts["road"] += [job.roads[0] for job in view.jobs]
        listener.doubts["truck"] += [vehicle.name for vehicle in view.vehicles if vehicle.gauge >= 40]
    for topic, subjects in listener.doubts.items():
        if subjects:
            listener.take_in(ask_about(seat, topic, subjects))
    for subject, text in list(notebook.lines.items()):
        seen = re.fullmatch(r"\w+ on day (\d+)", text)
        if subject.startswith(SIGHTING) and not (seen and view.day - int(seen[1]) < SHEET_MEMORY):
            notebook.strike(subject)
    beliefs = {subject: rule for subject, fact in notebook.lines.items() if (rule := read_rule(fact))}
    # Full notes lose their oldest lines, so what matters most is written again at the end: today's
    # customers, then the roads and trucks, which come up every day.
    in_use = [name for job in view.jobs for name in job.drops]
    daily = [subject for subject, rule in beliefs.items() if rule.need in ("potholes", "jam", "wear")]
    for subject in in_use + daily:
        if subject in beliefs:
            notebook.strike(subject)
            notebook.jot(subject, beliefs[subject].fact)
    dispatch(seat, view, beliefs)


class _Listener:
    """Turns what is said into beliefs, and hints and hearsay into things to ask about."""

    def __init__(self, seat: Seat, notebook: Notebook, day: int) -> None:
        self.seat, self.notebook, self.day = seat, notebook, day
        self.doubts: dict[str, list[str]] = {"customer": [], "road": [], "truck": []}

    def take_in(self, text: str) -> None:
        heard = [
            (meaning.removesuffix("_hinted"), slots, line)
            for line in text.splitlines()
            if " | " not in line
            for meaning, slots in SAY.hear(line)
            if "who" in slots and not meaning.endswith(("_chatter", "_rule"))
        ]
        names = self._look_up([slots["who"] for _, slots, _ in heard])
        for meaning, slots, line in heard:
            subject = names.get(slots["who"], slots["who"])
            if meaning.endswith("_cue"):
                self.doubts[meaning.removesuffix("_cue")].append(subject)
            elif any(phrase in line for phrase in PHRASES["hearsay"]):
                self.doubts["road" if meaning in ("potholes", "jam") else "customer"].append(subject)
            else:
                self._note(subject, meaning, slots, "".join(REFERENCE.findall(line)))

    def _look_up(self, spoken: list[str]) -> dict[str, str]:
        """The customers meant by addresses and contacts' names."""
        aliases = [name for name in spoken if name[0].isdigit() or name.endswith("'s place")]
        names = {}
        for start in range(0, len(aliases), 40):
            found = self.seat.call("look_up", queries=aliases[start : start + 40]).text
            for row in read_table(found, "Customers"):
                names[row["address"]] = names[f"{row['contact']}'s place"] = row["customer"]
        return names

    def _note(self, subject: str, meaning: str, slots: dict[str, str], reference: str) -> None:
        notebook, when = self.notebook, _CONDITION.get(slots.get("when", ""), ALWAYS)
        if meaning in NEEDS:
            notebook.learn(subject, Rule(meaning, when, reference).fact)
        elif meaning == "same_as" and (twin := read_rule(notebook.get(slots["other"]))):
            notebook.learn(subject, twin._replace(reference=reference).fact)
        elif meaning == "moved" and (old := read_rule(notebook.get(subject))):
            notebook.learn(subject, Rule(old.need, when, reference).fact)
        elif meaning == "untrue" or meaning.endswith("_over"):
            notebook.unlearn(subject)
        elif meaning.endswith("_sheet"):
            need = meaning.removesuffix("_sheet")
            if notebook.get(SIGHTING + subject).startswith(f"{need} "):
                notebook.strike(SIGHTING + subject)
                notebook.learn(subject, Rule(need).fact)
            else:
                notebook.jot(SIGHTING + subject, f"{need} on day {self.day}")


def _unread_mail(seat: Seat, notebook: Notebook) -> str:
    """All the mail since the last that the notebook records, or else the whole mailbox."""
    mark = notebook.get(MAIL_READ).removeprefix("M")
    listed = read_table(seat.situation, "New mail")
    if not mark.isdecimal():
        mark, listed = "0", read_table(seat.call("search_mail").text, "Mail")
    last = max((int(row["id"][1:]) for row in listed), default=int(mark))
    ids = [f"M{number}" for number in range(max(int(mark), last - MAILBOX_SIZE) + 1, last + 1)]
    notebook.jot(MAIL_READ, f"M{last}")
    return "\n".join(
        seat.call("read_mail", ids=ids[start : start + 25]).text for start in range(0, len(ids), 25)
    )


def _read_screen(screen: str) -> View:
    def figures(title: str, column: str) -> dict[str, dict[str, int]]:
        return {
            row["round"]: {name: int(number) for name, number in re.findall(r"(\w[^,]*) (\d+)", row[column])}
            for row in read_table(screen, title)
        }

    roads, drops = (
        figures("Roads on offer", "roads and cost in GBP"),
        figures("Drops", "customers and parcels"),
    )
    jobs = [
        Job(
            row["round"],
            row["truck"],
            row["driver"] != "NONE",
            list(roads[row["round"]]),
            drops[row["round"]],
        )
        for row in read_table(screen, "Plan")
    ]
    vehicles = [
        Vehicle(row["truck"], row["body"], int(row["wear"].rstrip("%")), row["status"] != "ready")
        for row in read_table(screen, "Trucks")
        if row["status"].startswith("ready")
    ]
    day, weather = re.findall(r"Day (\d+) of", screen)[0], re.findall(r"Weather: (\w+)", screen)[0]
    return View(int(day), weather, jobs, vehicles, "in service today" not in screen)
