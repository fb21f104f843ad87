"""A running office's layout, news and sheets, which come from its seed and are kept out of its state."""

from businesses import Business, Fact
from businesses.office.generate import Layout, lay_out
from businesses.office.jobs import Job
from businesses.office.news import News, news_of
from businesses.office.sheets import Sheet, draw_sheet
from businesses.office.state import Desk, OfficeSettings
from businesses.office.syllabus import Agreement, entries, live_facts

World = Business[Desk]


def layout_of(world: World) -> Layout:
    assert isinstance(world.settings, OfficeSettings)
    return lay_out(world.seed, world.settings)


def todays_news(world: World) -> News:
    return news_of(layout_of(world), world.day)


def todays_sheet(world: World, job: Job) -> Sheet:
    clauses = tuple(world.state.procedures[job.key].rule.items())
    return draw_sheet(world.seed, world.day, job.key, clauses, entries(layout_of(world), world.day, job))


def facts_on_sheet(world: World, job: Job) -> list[Fact[Agreement]]:
    disputed = todays_sheet(world, job).otherwise
    return [fact for fact in live_facts(layout_of(world), world.day) if fact.about in disputed]
