"""Attributes can hold anything. Each `as_` function gives the value that it names, or None."""

from decimal import Decimal, InvalidOperation
from typing import Any

from ingest.protocols.limits import MAX_COST_USD, MAX_NESTING, MAX_TIME_US, MAX_TOKENS
from traces import jsontext
from traces.records import PICO_PER_USD, Report
from traces.text import label

# A tuple, since a union in `isinstance` is built anew for each call, at five times the cost.
SCALAR = (str, int, float, Decimal)


def as_label(value: Any) -> str | None:
    if isinstance(value, str):
        return label(value) if value else None
    return label(str(value)) if type(value) is int else None


def as_count(value: Any) -> int | None:
    """A count may come as an integer, a double or text."""
    if type(value) is int:
        return value if 0 <= value <= MAX_TOKENS else None
    number = None if value is None else _as_amount(value, MAX_TOKENS)
    return None if number is None else round(number)


def as_picodollars(usd: Any) -> int | None:
    number = None if usd is None else _as_amount(usd, MAX_COST_USD)
    return None if number is None else round(number * PICO_PER_USD)


def _as_amount(value: Any, most: int) -> Decimal | None:
    if not isinstance(value, SCALAR):
        return None
    try:
        number = Decimal(str(value))
        return number if 0 <= number <= most else None
    except InvalidOperation:
        return None


def as_object(value: Any) -> dict[str, Any]:
    """A map, or JSON text of one; else an empty map."""
    if isinstance(value, (str, bytes)):
        value = jsontext.parsed(value)
    return value if isinstance(value, dict) else {}


def as_json(value: Any) -> bytes | None:
    """Text that opens like JSON is passed on unread, which is most of our speed. Other text is a string."""
    if value is None:
        return None
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        return value.encode()
    return jsontext.encode(value)


def take(attributes: dict[str, Any], *keys: str) -> Any:
    """Removes keys that are copies of one value, and gives the first."""
    found = None
    for key in keys:
        if key in attributes:
            value = attributes.pop(key)
            found = value if found is None else found
    return found


def under(attributes: dict[str, Any], prefix: str) -> dict[str, Any]:
    size = len(prefix)
    return {key[size:]: value for key, value in attributes.items() if key.startswith(prefix)}


def take_list(attributes: dict[str, Any], prefix: str, skip: frozenset[str] = frozenset()) -> list[Any]:
    """Removes a list that was flattened to keys such as `PREFIX0.role`, and rebuilds it without the `skip` levels."""
    tree: dict[str, Any] = {}
    for path, value in under(attributes, prefix).items():
        *parents, leaf = [name for name in path.split(".", MAX_NESTING) if name not in skip] or [""]
        if not (parents[0] if parents else leaf).isdecimal():
            continue
        branch = tree
        for name in parents:
            if not isinstance(branch.get(name), dict):
                branch[name] = {}
            branch = branch[name]
        branch[leaf] = value
        del attributes[prefix + path]
    return _with_lists(tree) if tree else []


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if tree and all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in tree.items()}


def within(report: Report, moment_us: int) -> int | None:
    """A moment, if it lies within the span."""
    return moment_us if (report.started_us or 0) <= moment_us <= (report.ended_us or MAX_TIME_US) else None


def after_start(report: Report, delay: Any, unit_us: int) -> int | None:
    amount = None if delay is None else _as_amount(delay, MAX_TIME_US)
    return None if amount is None else within(report, (report.started_us or 0) + round(amount * unit_us))
