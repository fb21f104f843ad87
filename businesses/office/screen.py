"""What the clerk sees on arriving."""

from businesses import clock_time, table
from businesses.office.clock import task_table
from businesses.office.jobs import JOBS
from businesses.office.papers import World, layout_of, todays_news
from businesses.office.phrases import RETURNS, REVISED, TRAY
from businesses.office.state import OPENING


def describe_day(world: World) -> str:
    today, news = world.state.today, todays_news(world)
    last, arrived = world.core.mails_sent, len(news.mail)
    unread = f"M{last}" if arrived == 1 else f"M{last - arrived + 1} to M{last}"
    notices = [
        f"It is {clock_time(OPENING)}. The meeting is at {clock_time(layout_of(world).meeting_at)}.",
        f"{'New' if world.day > 1 else 'Left from before you started, or new today,'} in your mailbox: "
        f"{unread}.",
        *(f"{REVISED} {JOBS[key].title}." for key in today.revised),
    ]
    if today.revised:
        notices.append("A new issue replaces the last at the same path. Read it to see which rule changed.")
    return "\n\n".join(
        [
            "\n".join(notices),
            "On your way in:\n" + "\n".join(remark.text for remark in news.remarks["morning"]),
            table(RETURNS, ("name", "job", "their paperwork shows"), news.returns),
            task_table(TRAY, today.tasks[:-1]),
        ]
    )
