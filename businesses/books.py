"""Double-entry books in whole pence."""

from businesses.record import Log

KINDS = ("assets:", "liabilities:", "equity:", "income:", "expenses:")


def money(pence: int) -> str:
    """123456 as `1,234.56`."""
    return f"{'-' if pence < 0 else ''}{abs(pence) // 100:,}.{abs(pence) % 100:02}"


class Books:
    """Accounts are named `assets:cash`, `liabilities:`, `equity:`, `income:` or `expenses:` something."""

    def __init__(self, balances: dict[str, int], log: Log) -> None:
        self.balances = balances
        self._log = log

    def post(self, debit: str, credit: str, pence: int, memo: str = "") -> None:
        if not isinstance(pence, int):
            raise TypeError(f"money is posted in whole pence, not {pence!r}")
        if not (debit.startswith(KINDS) and credit.startswith(KINDS)):
            raise ValueError(f"{debit!r} and {credit!r} must each start with one of {' '.join(KINDS)}")
        if pence:
            self.balances[debit] = self.balances.get(debit, 0) + pence
            self.balances[credit] = self.balances.get(credit, 0) - pence
            self._log.postings += ((self._log.day, debit, pence, memo), (self._log.day, credit, -pence, memo))

    def balance(self, prefix: str) -> int:
        """Debits less credits, over every account whose name starts with `prefix`."""
        return sum(pence for account, pence in self.balances.items() if account.startswith(prefix))

    def profit(self) -> int:
        return -self.balance("income:") - self.balance("expenses:")
