"""The apprentice, who has to keep what it learns."""

import re

from businesses import Learner, Notebook, Seat, read_table
from businesses.packing.catalogue import DOORS, HANDS, TESTS
from businesses.packing.colleagues import HAND_QUESTION, SAY
from businesses.packing.policy import Beliefs, policy
from businesses.packing.syllabus import SIGHTINGS, TRAITS, note, read_note

HEADINGS = {"hand": "Hand", "door": "Deliver to", "deputy": "Deputy"}


class Listener(Learner):
    sightings, within = SIGHTINGS, 7

    def notice(self, text: str) -> None:
        for meaning, slots in SAY.hear(text):
            vendor, (name, _, turn) = slots.get("vendor", ""), meaning.partition("_")
            subject = f"{vendor} {name}"
            if meaning == "gossip":
                self.doubt("accountant", vendor)
            elif meaning in ("shaky", "sound"):
                self.notebook.jot(f"{vendor} solvency", note("solvency", int(meaning == "shaky")))
            elif meaning in HEADINGS:
                self.notebook.jot(HEADINGS[meaning], *slots.values())
            elif name not in TRAITS or turn == "fine":
                continue
            elif turn == "seen":
                self.sight(subject, note(name, int(slots["n"])))
            elif turn == "ends":
                self.notebook.unlearn(subject)
            else:
                value = TESTS.index(slots["test"]) + 1 if name == "flaw" else int(slots.get("n", 1))
                self.notebook.learn(subject, note(name, value))


def apprentice(seat: Seat, notebook: Notebook) -> None:
    today = seat.situation
    day, line = (int(re.findall(rf"^{word} ([0-9]+) ", today, re.MULTILINE)[0]) for word in ("Day", "Line"))
    if notebook.get("Line", str(line)) != str(line):
        for subject in list(notebook.lines):
            notebook.strike(subject)
    quoting = [row["vendor"] for row in read_table(today, "Quotes")]
    mail = read_table(today, "New mail")
    listener = Listener(seat, notebook, day)
    listener.notice(today)
    # With a choice to make and no record of the line, reread and ask again all that can be.
    if not notebook.get("Line") and quoting:
        mail = read_table(seat.call("search_mail", query=f"Line {line},").text, "Mail")
        mail = [row for row in mail if row["subject"].startswith(f"Line {line},")]
        listener.doubt("accountant", *quoting)
    listener.read(row["id"] for row in mail)
    listener.ask()
    # Written afresh, so that a full notebook never loses it and mistakes one line for the next.
    notebook.strike("Line")
    notebook.jot("Line", str(line))
    policy(seat, day, today, _recall(listener, choosing=bool(quoting)))


def _recall(listener: Listener, *, choosing: bool) -> Beliefs:
    today, notebook = listener.seat.situation, listener.notebook
    if drawn := re.search(r"film, (left|right)-hand\.", today):
        notebook.jot("Hand", drawn[1])
    for role in ("production lead", "engineer"):
        if choosing and ", handed" in today and notebook.get("Hand") not in HANDS:
            notebook.strike("Hand")
            listener.call("message", to=role, text=HAND_QUESTION)
    if choosing and notebook.get("Deliver to") not in DOORS:
        notebook.jot("Deliver to", DOORS[0])
        listener.call("message", to="storekeeper", text="Where do deliveries go?")
    if "the owner, is away" not in today:
        notebook.strike("Deputy")
    elif choosing and not notebook.get("Deputy"):
        listener.call("message", to="storekeeper", text="Who can sign forms?")
    return Beliefs(
        of=lambda vendor: {name: read_note(name, notebook.get(f"{vendor} {name}")) for name in TRAITS},
        hand=notebook.get("Hand") if notebook.get("Hand") in HANDS else "",
        door=notebook.get("Deliver to", DOORS[0]),
        approver=notebook.get("Deputy", "owner"),
    )
