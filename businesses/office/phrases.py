"""Forms of words that the office writes and the scripted players recognise."""

from businesses import Wordings
from businesses.office.jobs import Job

SAY = Wordings.load(__package__)
TRAY, URGENT, RETURNS = "Tray", "Urgent", "Returns slip"
MEETING_CALLED = "The meeting is starting"
PUT_DOWN = "You put down"
HANDED_IN = "is handed in"
REVISED = "Revised overnight: the procedure for the"
COPY_SUBJECT = "House rule"


def agreed_fact(job: Job, terms: str) -> str:
    return f"has {terms} in the {job.title}, whatever the sheet says"


def sheet_fact(job: Job) -> str:
    return f"go by the sheet in the {job.title}, whatever was said"


def copy_fact(title: str, person: str) -> str:
    return f"copy only {person} on the {title}"
