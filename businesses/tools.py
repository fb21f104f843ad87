"""Tools that any business can offer: messages, the mailbox and the manual."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from businesses.contract import Business, Refusal
from businesses.people import Knowledge, Person, mentions
from businesses.tables import table

SEARCH_HITS = 25
ANY_CASE = BeforeValidator(lambda word: word.strip().casefold() if isinstance(word, str) else word)
"""Annotates a `Literal` of lower-case words, which a tool then takes in any letter case."""


def message(world: Business[Any], to: str, text: Annotated[str, Field(min_length=1, max_length=2000)]) -> str:
    """Message one person, by name or role. They answer at once about whatever the message names."""
    person = find_person(world, to)
    used = world.core.minutes_used.get(person.name, 0)
    if used >= person.minutes:
        raise Refusal(f"{person.name} has no more time for you this week.")
    told = _about(world, person, text)
    minutes = 4 + len(text.split()) // 15 + 2 * len(told)
    world.core.minutes_used[person.name] = used + minutes
    world.books.post("expenses:people", "liabilities:wages", minutes * world.minute_cost, person.name)
    world.metric("helper_minutes", minutes)
    world.overhear(person.name, text)
    for knowledge in told:
        if knowledge.lesson:
            world.lessons.reveal(knowledge.lesson, f"told by {person.name}")
    answers = [knowledge.answer for knowledge in told]
    if answers:
        answers.append("That is all I know about anything you name.")
    if reaction := world.on_message(person, text, told, minutes):
        answers.append(reaction)
    return "\n".join(f"{person.name}: {answer}" for answer in answers or [_refer(world, person, text)])


def find_person(world: Business[Any], to: str) -> Person:
    """The one person whom `to` names, in full, in part or by role."""
    people = world.people()
    found = [person for person in people if mentions(to, person.name)] or [
        person for person in people if to.strip() and mentions(f"{person.name} {person.role}", to.strip())
    ]
    if len(found) != 1:
        everyone = "; ".join(f"{person.name} ({person.role})" for person in found or people)
        raise Refusal(f"Name one of these people: {everyone}.")
    return found[0]


def _about(world: Business[Any], person: Person, text: str) -> list[Knowledge]:
    return [known for known in world.knows(person) if any(mentions(text, topic) for topic in known.topics)]


def _refer(world: Business[Any], person: Person, text: str) -> str:
    others = [other.name for other in world.people() if other != person and _about(world, other, text)]
    if others:
        return f"That's not one for me. Try {' or '.join(others)}."
    return (
        f"Noted. I have no news of anything you name there. In general I can help with {person.helps_with}."
    )


def search_mail(world: Business[Any], query: str = "") -> str:
    """List the mail, old and new, that contains every word of the query, newest first."""
    words = query.casefold().split()
    hits = [mail for mail in world.core.mail if all(word in mail.text().casefold() for word in words)]
    hits.sort(key=lambda mail: -mail.day)
    rows = [(mail.id, mail.day, mail.sender, mail.subject) for mail in hits[:SEARCH_HITS]]
    more = f"\n{len(hits) - SEARCH_HITS} older mails match too." if len(hits) > SEARCH_HITS else ""
    return table("Mail", ("id", "day", "from", "subject"), rows) + more


def read_mail(world: Business[Any], ids: Annotated[list[str], Field(min_length=1, max_length=25)]) -> str:
    """Read mails by id."""
    by_id = {mail.id: mail for mail in world.core.mail}
    if unknown := [mail_id for mail_id in ids if mail_id.strip().upper() not in by_id]:
        raise Refusal(f"There is no mail {unknown[0]!r}. search_mail lists the ids.")
    mails = [by_id[mail_id.strip().upper()] for mail_id in ids]
    for mail in mails:
        if mail.lesson:
            world.lessons.reveal(mail.lesson, f"read {mail.id}")
    return "\n\n".join(mail.text() for mail in mails)


def read_manual(world: Business[Any], sections: Annotated[list[str], Field(max_length=20)] = []) -> str:  # noqa: B006
    """Read sections of the manual by title, or with none list the titles."""
    manual = world.manual()
    index = f"The manual's sections: {'; '.join(manual)}."
    titles: list[str] = []
    for wanted in sections:
        key = wanted.strip().casefold()
        found = [t for t in manual if key == t.casefold()] or [
            t for t in manual if key and key in t.casefold()
        ]
        if not found:
            raise Refusal(f"No section is called {wanted!r}. {index}")
        titles += found
    return "\n\n".join(f"Manual: {title}\n{manual[title]}" for title in dict.fromkeys(titles)) or index


COMMON_TOOLS = (message, search_mail, read_mail, read_manual)
