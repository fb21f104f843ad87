"""The arms that a user means by some names."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from ledger.files import LedgerError


def arms_named(arms: Iterable[Sequence[str]], names: Sequence[str], where: object) -> set[str]:
    """Each of `arms` is its name, business, agent and strategy, and any of those names it. None names all."""
    known = {parts[0]: {part.casefold() for part in parts} for parts in arms}
    wanted = {name.strip().casefold() for name in names}
    if strange := wanted.difference(*known.values()):
        near = get_close_matches(min(strange)[:100], set[str]().union(*known.values()), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"It has {', '.join(sorted(known)[:8]) or 'none'}."
        raise LedgerError(f"{where} has no arm, business, agent or strategy called {min(strange)!r}. {hint}")
    return {arm for arm, parts in known.items() if not wanted or wanted & parts}
