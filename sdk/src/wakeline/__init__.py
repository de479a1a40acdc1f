"""Sends the runs of LLM agents to a Wakeline server. Call `init()` once; everything else is optional."""

from wakeline.contexts import context
from wakeline.errors import Stopped
from wakeline.history import abackfill, backfill
from wakeline.lifecycle import flush, init, shutdown
from wakeline.scores import score
from wakeline.tracing import span, trace, trace_id
from wakeline.watching import watch

__all__ = [
    "Stopped",
    "abackfill",
    "backfill",
    "context",
    "flush",
    "init",
    "score",
    "shutdown",
    "span",
    "trace",
    "trace_id",
    "watch",
]
