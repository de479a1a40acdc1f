from decimal import Decimal
from typing import Any

from msgspec import Struct

from ingest.protocols.fields import derived_id, hex_id
from ingest.protocols.scores import make_score
from traces import jsontext
from traces.records import ScoreReport


class Feedback(Struct):
    key: str
    id: str | None = None
    run_id: str | None = None
    trace_id: str | None = None
    score: bool | float | None = None
    value: Any = None
    comment: str | None = None
    created_at: str | None = None


_feedback = jsontext.decoder(Feedback)


def read_feedback(text: bytes) -> ScoreReport:
    sent = jsontext.decode(text, _feedback)
    score, words = sent.score, sent.value
    if score is None and isinstance(words, int | Decimal):
        score, words = words if isinstance(words, bool) else float(Decimal(words)), None
    if words is not None and not isinstance(words, str):
        words = jsontext.encode(words).decode()
    return make_score(
        hex_id(sent.id, "id") if sent.id else derived_id(text),
        sent.key,
        hex_id(sent.trace_id, "trace_id") if sent.trace_id else None,
        hex_id(sent.run_id, "run_id") if sent.run_id else None,
        score,
        words,
        sent.comment,
        sent.created_at,
    )
