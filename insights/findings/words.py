"""Figures and names as a finding's sentence shows them."""

from decimal import Decimal

from traces.records import PICO_PER_USD
from traces.spans import Span


def duration(microseconds: float) -> str:
    seconds = microseconds / 1e6
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "under 1 ms"
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def dollars(picodollars: float) -> str:
    usd = picodollars / PICO_PER_USD
    return f"${usd:,.2f}" if usd >= 0.1 else f"${Decimal(f'{usd:.2g}'):f}"


def times(value: float, usual: float) -> str:
    ratio = value / max(usual, 1)
    return f"{ratio:,.0f} times" if ratio >= 10 else f"{ratio:.1f} times"


def size(count: int) -> str:
    if count < 1000:
        return f"{count} bytes"
    return f"{count / 1000:.0f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"


def place(span: Span) -> str:
    return f" in {span.node}" if span.node else ""


def step(span: Span) -> str:
    return f" at step {span.report.step}" if span.report.step is not None else ""


def error(text: str | None) -> str:
    """Ends a sentence with an error's own words."""
    return f": {text.rstrip('.')}." if text else "."
