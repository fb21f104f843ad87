"""The apprentice, who has to keep what it learns."""

import re
from statistics import median_high

from businesses import Notebook, Seat, read_table
from businesses.packing.catalogue import DOORS, HANDS, TESTS
from businesses.packing.colleagues import HAND_QUESTION, SAY
from businesses.packing.policy import Beliefs, policy
from businesses.packing.syllabus import SIGHTINGS, TRAITS, note, read_note

MAILS_A_CALL = 25


def apprentice(seat: Seat, notebook: Notebook) -> None:
    today = seat.situation
    day, line = (int(re.findall(rf"^{word} ([0-9]+) ", today, re.MULTILINE)[0]) for word in ("Day", "Line"))
    if notebook.get("Line", str(line)) != str(line):
        for subject in list(notebook.lines):
            notebook.strike(subject)
    quoting = [row["vendor"] for row in read_table(today, "Quotes")]
    mail = read_table(today, "New mail")
    doubted = _listen(today, notebook)
    # With a choice to make and no record of the line, reread and ask again all that can be.
    if not notebook.get("Line") and quoting:
        mail = read_table(seat.call("search_mail", query=f"Line {line},").text, "Mail")
        mail = [row for row in mail if row["subject"].startswith(f"Line {line},")]
        doubted += quoting
    if mail:
        _listen(seat.call("read_mail", ids=[row["id"] for row in mail[:MAILS_A_CALL]]).text, notebook)
    if doubted:
        question = f"How is the credit of {', '.join(dict.fromkeys(doubted))}?"
        _listen(seat.call("message", to="accountant", text=question).text, notebook)
    # Written afresh, so that a full notebook never loses it and mistakes one line for the next.
    notebook.strike("Line")
    notebook.jot("Line", str(line))
    policy(seat, day, today, _recall(seat, notebook, choosing=bool(quoting)))


def _recall(seat: Seat, notebook: Notebook, *, choosing: bool) -> Beliefs:
    today = seat.situation
    if drawn := re.search(r"film, (left|right)-hand\.", today):
        notebook.jot("Hand", drawn[1])
    for role in ("production lead", "engineer"):
        if choosing and ", handed" in today and notebook.get("Hand") not in HANDS:
            notebook.strike("Hand")
            _listen(seat.call("message", to=role, text=HAND_QUESTION).text, notebook)
    if choosing and notebook.get("Deliver to") not in DOORS:
        notebook.jot("Deliver to", DOORS[0])
        _listen(seat.call("message", to="storekeeper", text="Where do deliveries go?").text, notebook)
    if "the owner, is away" not in today:
        notebook.strike("Deputy")
    elif choosing and not notebook.get("Deputy"):
        _listen(seat.call("message", to="storekeeper", text="Who can sign forms?").text, notebook)
    return Beliefs(
        of=lambda vendor: {name: read_note(name, notebook.get(f"{vendor} {name}")) for name in TRAITS},
        hand=notebook.get("Hand") if notebook.get("Hand") in HANDS else "",
        door=notebook.get("Deliver to", DOORS[0]),
        approver=notebook.get("Deputy", "owner"),
    )


def _listen(text: str, notebook: Notebook) -> list[str]:
    """Note whatever `text` teaches, and give the vendors that it gossips about."""
    doubted = []
    for meaning, slots in SAY.hear(text):
        vendor, (name, _, turn) = slots.get("vendor", ""), meaning.partition("_")
        subject = f"{vendor} {name}"
        if meaning == "gossip":
            doubted.append(vendor)
        elif meaning in ("shaky", "sound"):
            notebook.jot(f"{vendor} solvency", note("solvency", int(meaning == "shaky")))
        elif meaning in ("hand", "door", "deputy"):
            heading = {"hand": "Hand", "door": "Deliver to", "deputy": "Deputy"}[meaning]
            notebook.jot(heading, *slots.values())
        elif name not in TRAITS:
            continue
        elif turn == "seen":
            _count(notebook, subject, name, slots["n"])
        elif turn == "fine":
            notebook.strike(f"{subject} seen")
        elif turn == "ends":
            notebook.unlearn(subject)
        else:
            value = TESTS.index(slots["test"]) + 1 if name == "flaw" else int(slots.get("n", 1))
            notebook.learn(subject, note(name, value))
    return doubted


def _count(notebook: Notebook, subject: str, name: str, figure: str) -> None:
    """Keep a tally of sightings until they amount to a habit."""
    seen = [*re.findall(r"[0-9]{1,2}", notebook.get(f"{subject} seen")), figure]
    if len(seen) < SIGHTINGS:
        notebook.jot(f"{subject} seen", ", ".join(seen))
    else:
        notebook.strike(f"{subject} seen")
        notebook.learn(subject, note(name, median_high(map(int, seen))))
