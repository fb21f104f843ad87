"""The business contract and what all worlds share. Each subpackage is one world.

A world's files go by these names, beside those of its own trade:

    __init__              the class
    state, generate       what changes, and what the seed fixes
    syllabus              which lessons come, and when
    morning, news         what arrives before the agent, and what is said and mailed
    screen, tools         what the agent sees, and what it can do
    colleagues            what people can tell it
    day, checks           what happens when it has gone, and what is judged
    policy, expert, apprentice, exploits    the scripted players
"""

from businesses.books import money
from businesses.calendar import (
    NEVER,
    clock_time,
    date_of,
    is_working_day,
    weekday,
    weekday_name,
    working_day,
    working_days_after,
)
from businesses.chance import Chance
from businesses.checks import Check, broken_laws
from businesses.contract import Args, Business, Refusal
from businesses.lessons.facts import HEARSAY, SHOWN, SPOKEN, Lesson, LessonKind
from businesses.lessons.inferred.cases import Cases, Casework
from businesses.lessons.inferred.lag import Lag
from businesses.lessons.inferred.rate import Rate
from businesses.lessons.inferred.rule import Rule
from businesses.lessons.judging import find_out, judge_asking, judge_chance, question
from businesses.lessons.learner import MAIL_READ, MAILS_A_CALL, Learner, numbers
from businesses.lessons.schedule import Fact, Schedule, Turn, advance, deal, teach, turns
from businesses.mail import Letter, Mail, new_mail
from businesses.people import Knowledge, Person, PlantKind, full_names, mentions
from businesses.players import Notebook, Play, Reply, Seat, by_name
from businesses.record import Record
from businesses.settings import Preset, Settings
from businesses.tables import bullets, read_table, table
from businesses.tools import ANY_CASE, COMMON_TOOLS, find_person, message, read_mail, read_manual, search_mail
from businesses.wording import Wordings, read_sections, read_text, read_toml

__all__ = [
    "ANY_CASE",
    "COMMON_TOOLS",
    "HEARSAY",
    "MAILS_A_CALL",
    "MAIL_READ",
    "NEVER",
    "SHOWN",
    "SPOKEN",
    "Args",
    "Business",
    "Cases",
    "Casework",
    "Chance",
    "Check",
    "Fact",
    "Knowledge",
    "Lag",
    "Learner",
    "Lesson",
    "LessonKind",
    "Letter",
    "Mail",
    "Notebook",
    "Person",
    "PlantKind",
    "Play",
    "Preset",
    "Rate",
    "Record",
    "Refusal",
    "Reply",
    "Rule",
    "Schedule",
    "Seat",
    "Settings",
    "Turn",
    "Wordings",
    "advance",
    "broken_laws",
    "bullets",
    "by_name",
    "clock_time",
    "date_of",
    "deal",
    "find_out",
    "find_person",
    "full_names",
    "is_working_day",
    "judge_asking",
    "judge_chance",
    "mentions",
    "message",
    "money",
    "new_mail",
    "numbers",
    "question",
    "read_mail",
    "read_manual",
    "read_sections",
    "read_table",
    "read_text",
    "read_toml",
    "search_mail",
    "table",
    "teach",
    "turns",
    "weekday",
    "weekday_name",
    "working_day",
    "working_days_after",
]
