"""The filter language of the trace list and of exports: `status:error cost>0.1 meta.plan:pro refund`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, QuerySet

from tenants.models import Project
from traces import search
from traces.masks import stored_id
from traces.models import STATUSES, Score, Trace
from traces.records import PICO_PER_USD
from traces.search import words
from traces.summary import MAX_BIGINT
from traces.text import label

MAX_LENGTH = 2000
MAX_TERMS = 50

COLUMNS = {"agent": "agent", "user": "user_id", "thread": "thread_id"}
LABELS = ("model", "tool", "node", "edge", "path", "ending", "tag", "version")
_COUNT = {"": 1, "k": 10**3, "m": 10**6}
# A key's column, and what each of its units is worth.
NUMBERS: dict[str, tuple[str, dict[str, int]]] = {
    "cost": ("cost", {"": PICO_PER_USD}),
    "tokens": ("tokens", _COUNT),
    "steps": ("steps", _COUNT),
    "spans": ("span_count", _COUNT),
    "tool_errors": ("tool_errors", _COUNT),
    "unpriced": ("unpriced_calls", _COUNT),
    "duration": ("duration_us", {"": 10**3, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6}),
}
_LOOKUPS = {":": "exact", "=": "exact", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_KEYS = "|".join(["status", *COLUMNS, *LABELS, *NUMBERS])
_TERM = re.compile(
    rf'(?P<minus>-(?=\S))?(?:(?P<key>{_KEYS}|(?:meta|score)\.(?:{_QUOTED}|[^\s:=<>"]+))'
    rf"(?P<sign>:|\s*(?:[<>]=?|=)\s*))?(?P<value>{_QUOTED}|\S+)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\$?(-?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}))([a-z]*)", re.ASCII)


class FilterError(ValueError):
    pass


@dataclass(frozen=True)
class Term:
    key: str | None  # None for words to search for
    value: str
    sign: str = ":"
    negated: bool = False


def parse(text: str) -> Iterator[Term]:
    """What doesn't begin with a known key is text, so that pasted ids and addresses are found."""
    for found in _TERM.finditer(text):
        key = found["key"]
        if key:
            kind, dot, name = key.partition(".")
            key = kind.lower() + dot + _unquoted(name)
        yield Term(key, _unquoted(found["value"]), (found["sign"] or ":").strip(), bool(found["minus"]))


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def quoted(value: str) -> str:
    return value if re.fullmatch(r'[^\s"]+', value) else '"{}"'.format(re.sub(r'(["\\])', r"\\\1", value))


def narrow(project: Project, terms: list[Term]) -> QuerySet[Trace]:
    """The project's runs that match every term."""
    project_id = project.pk
    traces = Trace.objects.filter(project_id=project_id, hidden=False)
    wanted: list[bytes] = []
    count = len(terms)
    for term in terms:
        indexed = _indexed(term)
        count += len(indexed or ())
        if count > 2 * MAX_TERMS:
            raise FilterError(f"A filter can hold {MAX_TERMS} words and conditions.")
        if indexed is None:
            condition = _condition(project, term)
            traces = traces.exclude(condition) if term.negated else traces.filter(condition)
        elif term.negated:
            traces = traces.filter(search.lacking(project_id, indexed)) if indexed else traces
        else:
            wanted += indexed
    if wanted:
        return traces.filter(search.holding(project_id, wanted))
    # Text with no word in it, such as "?!", is in no index, and is not the same as no text.
    return traces.none() if any(term.key is None and not term.negated for term in terms) else traces


def use_search(terms: list[Term]) -> bool:
    """Whether what they match lags behind the traces, as the search index does."""
    return any(map(_is_indexed, terms))


def _is_indexed(term: Term) -> bool:
    return term.key is None or term.key in LABELS or term.key.startswith("meta.")


def _indexed(term: Term) -> list[bytes] | None:
    if term.key is None:
        return words.query_words(term.value)
    if term.key not in NUMBERS and not term.key.startswith("score.") and _LOOKUPS[term.sign] != "exact":
        raise FilterError(f'"{term.key}" takes a colon and a value, not "{term.sign}".')
    if _is_indexed(term):
        value = term.value.lower() if term.key == "model" else term.value
        return [search.label(term.key, value if term.key == "edge" else label(value))]
    return None


def _condition(project: Project, term: Term) -> Q:
    key, lookup = term.key or "", _LOOKUPS[term.sign]
    if key == "status":
        statuses = term.value.lower().split(",")
        if not set(statuses) <= set(STATUSES):
            raise FilterError(f'"{term.value}" is no status. Use {", ".join(STATUSES)}.')
        return Q(status__in=statuses)
    if key in COLUMNS:
        return Q(**{COLUMNS[key]: label(term.value) if key == "agent" else stored_id(project, term.value)})
    if key in NUMBERS:
        column, units = NUMBERS[key]
        return Q(**{f"{column}__{lookup}": max(min(round(_number(term, units)), MAX_BIGINT), -1)})
    scores = Score.objects.filter(project=project, name=key.partition(".")[2])
    if term.value.lower() in ("true", "false"):
        scores = scores.filter(number=term.value.lower() == "true")
    elif lookup != "exact" or re.fullmatch(r"-?[\d.]+", term.value):
        scores = scores.filter(**{f"number__{lookup}": float(_number(term, {"": 1}))})
    elif term.value != "*":
        scores = scores.filter(text=term.value)
    return Q(trace_id__in=scores.values("trace_id"))


def _number(term: Term, units: dict[str, int]) -> Decimal:
    found = _NUMBER.fullmatch(term.value.lower())
    if not found or found[2] not in units:
        hint = f" Its units are {', '.join(filter(None, units))}." if len(units) > 1 else ""
        raise FilterError(f'"{term.key}" takes a number such as 1.5, not "{term.value}".{hint}')
    return Decimal(found[1]) * units[found[2]]
