"""The arms that a user means by some names."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from ledger.files import LedgerError


def arms_called(names: Sequence[str], arms: Mapping[str, Iterable[str]], where: object) -> list[str]:
    """`arms` gives each arm's other names, such as its business, agent and strategy. No name means all."""
    known = {arm: {name.casefold() for name in (arm, *others)} for arm, others in arms.items()}
    wanted = {name.strip().casefold() for name in names}
    if strange := wanted.difference(*known.values()):
        near = get_close_matches(min(strange)[:100], set[str]().union(*known.values()), n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Its arms begin: {', '.join([*arms][:8]) or 'none'}."
        raise LedgerError(f"{where} has no arm, business, agent or strategy called {min(strange)!r}. {hint}")
    return [arm for arm in arms if not wanted or wanted & known[arm]]
