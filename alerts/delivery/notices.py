"""What an alert says, whichever way it travels."""

from decimal import Decimal
from typing import Any

from msgspec import Struct, field

from traces.records import PICO_PER_USD

# A message is for reading; its link leads to the rest.
MAX_ROWS = 10


class NoticeRow(Struct):
    label: str
    value: str
    path: str | None = None


class NoticeList(Struct):
    heading: str
    rows: list[NoticeRow]


class Notice(Struct):
    kind: str
    title: str
    text: str
    path: str  # in the app, so that stored alerts survive a change of host
    lists: list[NoticeList] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)  # the same facts, for programs


def shortened(heading: str, rows: list[NoticeRow], total: int) -> NoticeList:
    return NoticeList(heading if total <= MAX_ROWS else f"{heading} ({MAX_ROWS} of {total:,})", rows[:MAX_ROWS])


def money(picodollars: int | Decimal) -> str:
    """Cents for a large amount; below a dollar, four significant digits where they matter."""
    amount = Decimal(picodollars) / PICO_PER_USD
    if amount >= 1 or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${Decimal(f'{amount:.4g}').normalize():f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
