"""A factory from a seed: its people and the firms that it trades with. None of it ever changes."""

import random
from typing import Literal, NamedTuple

from businesses import Person, full_names, read_text

QUARTER = 91
TENURE = 182
FEWEST_SUPPLIERS, MOST_SUPPLIERS, EXPORT_BUYERS, SOCIETIES = 28, 56, 3, 4
BILLING_CHANCE = 0.8
WEEKLY_WAGES, WEEKLY_LEAF, WEEKLY_TAX, WEEKLY_MARGIN = 30_000, 80_000, 12_000, 14_000
ENDINGS = ("combe", "ford", "wick", "mere", "stead", "holt")

Role = Literal["supplier", "buyer", "society"]


class Account(NamedTuple):
    """A place in the ledger. Every `TENURE` days after `first_leaves`, another firm takes it over."""

    role: Role
    names: tuple[str, ...]
    first_leaves: int
    weekday: int
    size: int
    credit_days: int
    printed_percent: int = 0
    exports: bool = False

    def tenant(self, day: int) -> int:
        return max(0, (day - self.first_leaves) // TENURE + 1)

    def name(self, day: int) -> str:
        return self.names[self.tenant(day) % len(self.names)]

    def leaves(self, day: int) -> int:
        """The first day on which the firm that holds the account on `day` no longer trades."""
        return self.first_leaves + self.tenant(day) * TENURE


class Staff(NamedTuple):
    owner: Person
    accountant: Person
    purchasing: Person
    clerk: Person
    banker: Person


class Factory(NamedTuple):
    staff: Staff
    accounts: tuple[Account, ...]
    season_starts: int
    no_deposit_weekday: int

    def having(self, role: Role) -> list[Account]:
        return [account for account in self.accounts if account.role == role]


def build_factory(rng: random.Random, lessons: int) -> Factory:
    """More lessons bring more firms, so that no arrangement becomes common enough to guess."""
    supplier_count = min(MOST_SUPPLIERS, max(FEWEST_SUPPLIERS, lessons * 3 // 5))
    buyer_count = max(8, supplier_count // 4)
    stems, first_names, surnames = (line.split() for line in read_text(__package__, "names.txt").splitlines())
    rng.shuffle(stems)

    def account(role: Role, weekday: int, size: float, credit_days: int) -> Account:
        stem = stems.pop()
        names = tuple(stem + ending for ending in rng.sample(ENDINGS, len(ENDINGS)))
        first_leaves = QUARTER + 28 + rng.randrange(TENURE)
        return Account(role, names, first_leaves, weekday, round(size), credit_days)

    suppliers = [
        account("supplier", number % 5, rng.uniform(4000, 7000), rng.choice((14, 21)))._replace(
            printed_percent=(1, 1, 2, 1, 2)[number] if number < 5 else 0
        )
        for number in range(supplier_count)
    ]
    # The auction pays for the leaf, so the buyers must cover everything else.
    supplies = 1.07 * BILLING_CHANCE * sum(supplier.size for supplier in suppliers)
    sales = supplies + WEEKLY_WAGES + WEEKLY_TAX + WEEKLY_MARGIN
    buyers = [
        account("buyer", rng.randrange(5), sales / buyer_count, 14)._replace(exports=number < EXPORT_BUYERS)
        for number in range(buyer_count)
    ]
    societies = [account("society", 4, 2 * WEEKLY_LEAF / SOCIETIES, 7) for _ in range(SOCIETIES)]
    names = full_names(rng, first_names, surnames, len(Staff._fields))
    staff = Staff(
        Person(names[0], "owner", "the weekly report and the dividend", 30),
        Person(names[1], "accountant", "rejected bills, tax and the cash book", 90),
        Person(names[2], "purchasing officer", "hearsay about suppliers' terms, and their bank details", 120),
        Person(names[3], "accounts clerk", "the daily routine", 60),
        Person(names[4], "bank manager", "the overdraft, deposits and dollars", 30),
    )
    return Factory(staff, (*suppliers, *buyers, *societies), rng.randrange(TENURE), rng.randint(1, 4))
