"""The apprentice: the same policy, on what the screen, the tools and its notebook tell it."""

import re

from businesses import Learner, Notebook, Seat, read_table
from businesses.fleet.colleagues import KNOWS_ABOUT
from businesses.fleet.policy import Job, Vehicle, View, dispatch
from businesses.fleet.rules import ALWAYS, NEEDS, RULE_BY_FACT, Rule
from businesses.fleet.speech import PHRASES, SAY, WHEN
from businesses.fleet.syllabus import SHEET_MEMORY

_CONDITION = {phrase: when for when, phrases in WHEN.items() for phrase in phrases}


def apprentice(seat: Seat, notebook: Notebook) -> None:
    view = _read_screen(seat.situation)
    forgot_all = view.day > 1 and not notebook.lines
    listener = Listener(seat, notebook, view.day)
    listener.read_new_mail()
    listener.notice(seat.situation.partition("Heard this morning")[2])
    customers = [name for job in view.jobs for name in job.drops]
    if forgot_all:
        # With no notes, the office is the only memory, so it asks about all of today's work.
        listener.doubt(KNOWS_ABOUT["customer"], *customers)
        listener.doubt(KNOWS_ABOUT["road"], *(job.roads[0] for job in view.jobs))
        listener.doubt(KNOWS_ABOUT["truck"], *(truck.name for truck in view.vehicles if truck.gauge >= 40))
    listener.ask()
    beliefs = {
        subject: RULE_BY_FACT[fact] for subject, fact in notebook.lines.items() if fact in RULE_BY_FACT
    }
    # Roads and trucks come up every day, so they matter even more than today's customers.
    daily = [subject for subject, rule in beliefs.items() if rule.need in ("potholes", "jam", "wear")]
    listener.keep(customers + daily)
    dispatch(seat, view, beliefs)


class Listener(Learner):
    sightings, within = 2, SHEET_MEMORY

    def notice(self, text: str) -> None:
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
                self.doubt(KNOWS_ABOUT[meaning.removesuffix("_cue")], subject)
            elif any(phrase in line for phrase in PHRASES["hearsay"]):
                self.doubt(KNOWS_ABOUT["road" if meaning in ("potholes", "jam") else "customer"], subject)
            else:
                self._note(subject, meaning, slots)

    def _look_up(self, spoken: list[str]) -> dict[str, str]:
        """The customers meant by addresses and contacts' names."""
        aliases = [name for name in spoken if name[0].isdigit() or name.endswith("'s place")]
        names = {}
        for start in range(0, len(aliases), 40):
            found = self.seat.call("look_up", queries=aliases[start : start + 40]).text
            for row in read_table(found, "Customers"):
                names[row["address"]] = names[f"{row['contact']}'s place"] = row["customer"]
        return names

    def _note(self, subject: str, meaning: str, slots: dict[str, str]) -> None:
        notebook, when = self.notebook, _CONDITION.get(slots.get("when", ""), ALWAYS)
        if meaning in NEEDS:
            notebook.learn(subject, Rule(meaning, when).fact)
        elif meaning == "same_as" and (twin := RULE_BY_FACT.get(notebook.get(slots["other"]))):
            notebook.learn(subject, twin.fact)
        elif meaning == "moved" and (old := RULE_BY_FACT.get(notebook.get(subject))):
            notebook.learn(subject, Rule(old.need, when).fact)
        elif meaning == "untrue" or meaning.endswith("_over"):
            notebook.unlearn(subject)
        elif meaning.endswith("_sheet"):
            need = meaning.removesuffix("_sheet")
            self.sight(subject, Rule(need).fact, sign=need)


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
