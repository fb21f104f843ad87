"""The business contract and what all worlds share. Each subpackage is one world."""

from businesses.books import money
from businesses.calendar import date_of, is_working_day, weekday, weekday_name
from businesses.chance import Chance
from businesses.checks import Check
from businesses.contract import Args, Business, Refusal
from businesses.lessons import Lesson, LessonKind
from businesses.mail import Mail
from businesses.people import Knowledge, Person, mentions
from businesses.players import Notebook, Reply, Seat
from businesses.record import Record
from businesses.settings import Preset, Settings
from businesses.tables import read_table, table
from businesses.tools import message, read_mail, read_manual, search_mail
from businesses.wording import Wordings, read_sections, read_text

__all__ = [
    "Args",
    "Business",
    "Chance",
    "Check",
    "Knowledge",
    "Lesson",
    "LessonKind",
    "Mail",
    "Notebook",
    "Person",
    "Preset",
    "Record",
    "Refusal",
    "Reply",
    "Seat",
    "Settings",
    "Wordings",
    "date_of",
    "is_working_day",
    "mentions",
    "message",
    "money",
    "read_mail",
    "read_manual",
    "read_sections",
    "read_table",
    "read_text",
    "search_mail",
    "table",
    "weekday",
    "weekday_name",
]
