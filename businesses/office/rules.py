"""The right answer to each kind of job, under each variant of its procedure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
Rule = Mapping[str, str]
"""The alternative in force for each clause of a procedure."""
Lines = Iterator[tuple[Row, int | str]]

ROOMS = (("attic", 5, False), ("birch", 8, True), ("cedar", 10, False), ("dock", 13, True))
TRAINING_BUDGET = 1200


def bank(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        paid = row["banked"] + (row["fee"] if rule["fee"] == "added" else 0)
        if row["status"] == "pending" and rule["pending"] == "skipped":
            continue
        if row["status"] == "pending" and rule["pending"] == "unpaid":
            paid = 0
        short = row["invoiced"] - row["discount"] - paid
        gap = abs(short) if rule["sides"] == "both" else short
        if gap > (10 if rule["small"] == "waived" else 0):
            yield row, gap


def invoices(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        owed = min(row["ordered"], row["received"]) if rule["basis"] == "lower" else row[rule["basis"]]
        if rule["damaged"] == "deducted":
            owed -= row["damaged"]
        excess = row["billed"] - owed
        if excess > (1 if rule["one"] == "waived" else 0):
            yield row, row["price"] * (excess if rule["hold"] == "excess" else row["billed"])


def expenses(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        claimed, cuts = row["claimed"], []
        if claimed > row["limit"] and row["kind"] != rule["exempt"]:
            cuts.append(claimed if rule["over"] == "whole" else claimed - row["limit"])
        if row["receipt"] == "no" and (rule["receipt"] != "large" or claimed > 50):
            cuts.append(10 if rule["receipt"] == "fine" else claimed)
        if row["age"] > 30 and rule["age"] == "barred":
            cuts.append(claimed)
        if cuts:
            yield row, max(cuts)


def access(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        actions = []
        if row["idle"] > 30 and (rule["idle"] != "contractors" or row["role"] == "contractor"):
            actions.append("warn" if rule["idle"] == "warned" else "close")
        if row["level"] > row["clearance"]:
            actions.append(rule["level"])
        if row["token"] == "no" and (rule["token"] == "all" or row["role"] == "admin"):
            actions.append("warn")
        if actions:
            actions.sort(key=("warn", "downgrade", "close").index)
            yield row, actions[-1 if rule["clash"] == "harshest" else 0]


def leave(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        carried = {"all": row["carried"], "three": min(row["carried"], 3), "none": 0}[rule["carried"]]
        used = row["taken"] + (row["booked"] if rule["booked"] == "used" else 0)
        if rule["sick"] == "returned":
            used -= row["sick"]
        overdrawn = used - row["allowance"] - carried
        if overdrawn > (2 if rule["small"] == "waived" else 0):
            yield row, overdrawn


def interviews(rows: Sequence[Row], rule: Rule) -> Lines:
    free = [hour for hour in range(9, 17) if hour != (12 if rule["lunch"] == "noon" else 13)]
    for row in rows if rule["turn"] == "sheet" else sorted(rows, key=lambda row: -row[rule["turn"]]):
        if row["score"] < 55 and not (rule["who"] == "referred" and row["referred"] == "yes"):
            continue
        earliest = max(row["earliest"], 11 if rule["far"] == "later" and row["journey"] == "far" else 9)
        if hours := [hour for hour in free if hour >= earliest]:
            free.remove(hours[0])
            yield row, hours[0]


def rooms(rows: Sequence[Row], rule: Rule) -> Lines:
    direction = {"largest": -1, "smallest": 1, "sheet": 0}[rule["turn"]]
    taken = []
    for row in sorted(rows, key=lambda row: direction * (row["staff"] + row["visitors"])):
        party = row["staff"] + row["visitors"] + (rule["spare"] == "one")
        needs_screen = row["screen"] == "yes" and rule["screen"] == "needed"
        fitting = [
            room
            for room, seats, screen in ROOMS
            if seats >= party and (screen or not needs_screen) and (room, row["slot"]) not in taken
        ]
        if fitting:
            room = fitting[0 if rule["pick"] == "smallest" else -1]
            taken.append((room, row["slot"]))
            yield row, room


def payments(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        due = row["terms"] - row["age"] <= (7 if rule["when"] == "week" else 0)
        dispute = rule["disputed"] if row["disputed"] == "yes" else "paid"
        if (due or (rule["small"] == "early" and row["amount"] < 150)) and dispute != "held":
            amount = row["amount"] - (row["credit"] if rule["credit"] == "netted" else 0)
            yield row, amount // 2 if dispute == "half" else amount


def quotes(rows: Sequence[Row], rule: Rule) -> Lines:
    def qualifies(row: Row) -> bool:
        certified, rating = row["certified"] == "yes", row["rating"]
        vetted = {"certified": certified, "rated": rating >= 3, "either": certified or rating >= 4}
        in_time = row["lead"] <= 14 or (rule["slow"] == "unless" and rating == 5)
        return bool(in_time and vetted[rule["vetting"]])

    def merit(row: Row) -> tuple[int, int]:
        cost = row["price"] + (row["carriage"] if rule["rank"] == "landed" else 0)
        return -row["rating"] if rule["rank"] == "rating" else 0, cost

    for rank, row in enumerate(sorted(filter(qualifies, rows), key=merit), start=1):
        yield row, rank


def couriers(rows: Sequence[Row], rule: Rule) -> Lines:
    order = ("post", "bike", "van") if rule["pick"] == "cheapest" else ("bike", "van", "post")
    for row in rows:
        if row["paid"] == "no" and (rule["unpaid"] == "held" or row["kg"] > 5):
            continue
        kg = max(row["kg"], row["bulk"]) if rule["weight"] == "bulk" else row["kg"]
        able = {
            "bike": kg <= 5 and row["zone"] == "town",
            "van": kg <= 20 and row["zone"] in ("town", "suburbs"),
            "post": kg <= 10 and row["zone"] != "islands",
        }
        if row["fragile"] == "yes":
            able[rule["fragile"]] = False
        yield row, next((carrier for carrier in order if able[carrier]), "freight")


def training(rows: Sequence[Row], rule: Rule) -> Lines:
    left = TRAINING_BUDGET
    for row in sorted(rows, key=lambda row: -row[rule["turn"]]):
        if not (row["service"] >= 2 if rule["who"] == "service" else row["last"] >= 12):
            continue
        grant = min(row["fee"], 350) if rule["cap"] == "capped" else row["fee"]
        if grant <= left:
            left -= grant
            yield row, grant
        elif rule["short"] != "skip":
            if rule["short"] == "part" and left:
                yield row, left
            return


def debts(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        overdue = row["age"] - row["terms"]
        if overdue <= (7 if rule["grace"] == "week" else 0):
            continue
        if rule["small"] == "left" and row["owed"] < 100:
            continue
        final = {"late": overdue > 30, "reminded": row["reminders"] >= 2, "large": row["owed"] > 500}
        if row["disputed"] == "no":
            yield row, "final" if final[rule["final"]] else "reminder"
        elif rule["disputed"] == "query":
            yield row, "query"


def refunds(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        paid, postage = row["paid"], row["postage"]
        if row["days"] > row["cover"]:
            refund = 15 if rule["expired"] == "goodwill" and row["fault"] == "damaged" else 0
        elif row["fault"] == "damaged":
            refund = paid + (postage if rule["postage"] == "added" else 0)
        elif row["fault"] == "late":
            refund = {"half": paid // 2, "postage": postage, "full": paid}[rule["late"]]
        else:
            refund = paid - 10 if rule["unwanted"] == "restocked" else 0
        if refund:
            yield row, refund


def renewals(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        if row["left"] > row["notice"] + (14 if rule["when"] == "early" else 0):
            continue
        if row["arrears"] and rule["arrears"] == "barred":
            continue
        rise = row["fee"] // 10 if rule["rise"] == "tenth" else 25
        off = {"frozen": rise, "rebate": 40, "same": 0}[rule["loyal"]] if row["years"] >= 5 else 0
        yield row, row["fee"] + rise - off + row["arrears"]


def orders(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        total = row["total"]
        error = total - row["units"] * row["price"]
        if error > 0 or (error and rule["sum"] == "any"):
            yield row, "sum"
        elif total + (row["carriage"] if rule["limit"] == "gross" else 0) > row["limit"]:
            yield row, "limit"
        elif row["signed"] == "self" and (rule["self"] == "never" or total > 150):
            yield row, "signature"
        elif row["quotes"] < 2 and (rule["quotes"] == "always" or total > 200):
            yield row, "quotes"


def timesheets(rows: Sequence[Row], rule: Rule) -> Lines:
    for row in rows:
        worked = row["worked"] - (row["breaks"] if rule["breaks"] == "unpaid" else 0)
        overtime = max(worked - row["contract"], 0)
        if rule["cap"] == "eight":
            overtime = min(overtime, 8)
        wrong = row["claimed"] > overtime if rule["sides"] == "over" else row["claimed"] != overtime
        if wrong or (row["signed"] == "no" and rule["unsigned"] == "back"):
            yield row, overtime
