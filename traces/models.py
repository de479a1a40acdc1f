"""The tables. Money is in picodollars.

`traces.store.Writer` is their one writer. Rows that belong to a trace carry its number with no foreign key, because
checking one would cost more than the insert.
"""

from django.contrib.postgres.fields import ArrayField
from django.db import models as db
from django.db.models import Q
from msgspec import Raw, Struct

from tenants.models import Project, TenantModel

# Of one trace. Ingest refuses more, since settling a trace takes time and memory in proportion.
MAX_SPANS = 200_000

OPEN_STATUSES = ("running", "incomplete")
STATUSES = ("running", "ok", "error", "interrupted", "cancelled", "stopped", "incomplete")
THREAD_STATUSES = {"running": "running", "interrupted": "waiting", "ok": "completed"}


def thread_status(trace_status: str) -> str:
    return THREAD_STATUSES.get(trace_status, "failed")


class Ledger(TenantModel):
    """One row a project. Its lock makes one writer, and its version rises with each commit."""

    project = db.OneToOneField(Project, db.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    version = db.BigIntegerField(default=0)
    first_at = db.DateTimeField(null=True)
    last_at = db.DateTimeField(null=True)
    call_sources = ArrayField(db.BigIntegerField(), default=list)  # with only one, no call can be a repeat

    @classmethod
    def version_of(cls, project_id: int) -> int:
        return cls.objects.filter(project_id=project_id).values_list("version", flat=True).first() or 0


class Head(Struct, array_like=True, gc=False):
    question: str | None = None
    answer: str | None = None
    models: list[str] = []
    tags: list[str] = []
    metadata: dict[str, str] = {}
    tally: Raw = Raw(b"\x80")  # what the run has added to the rollups, left encoded; at first an empty map


class Trace(TenantModel):
    head: Head  # set by `traces.heads.fetch_traces`

    id = db.BigAutoField(primary_key=True)  # the trace's number
    trace_id = db.UUIDField()
    version = db.BigIntegerField()
    started_at = db.DateTimeField()
    duration_us = db.BigIntegerField(null=True)  # null until the run ends
    heard_at = db.DateTimeField()  # by the server's clock; heartbeats move it too

    input_tokens = db.BigIntegerField(default=0)
    cache_read_tokens = db.BigIntegerField(default=0)
    cache_write_tokens = db.BigIntegerField(default=0)
    output_tokens = db.BigIntegerField(default=0)
    reasoning_tokens = db.BigIntegerField(default=0)
    tokens = db.BigIntegerField(null=True)  # null when there were calls and none gave its usage
    cost = db.BigIntegerField(null=True)  # null when there were calls and none has a price
    span_count = db.IntegerField(default=0)
    steps = db.IntegerField(default=0)
    tool_errors = db.IntegerField(default=0)
    model_calls = db.IntegerField(default=0)
    unpriced_calls = db.IntegerField(default=0)
    calls_without_usage = db.IntegerField(default=0)
    page_count = db.IntegerField(default=0)
    bundle = db.IntegerField(null=True)

    hidden = db.BooleanField(default=False)  # no run: it holds only repeated reports or set-up
    settled = db.BooleanField(default=True)  # counted from all its spans, not just the newest
    resumed = db.BooleanField(default=False)
    live_steps = db.BooleanField(default=False)  # its client tells us when a step starts
    stoppable = db.BooleanField(default=False)  # its client is our SDK, which also sends heartbeats

    status = db.TextField(default="running")
    name = db.TextField(default="")
    agent = db.TextField(default="")
    service = db.TextField(null=True)
    thread_id = db.TextField(null=True)
    user_id = db.TextField(null=True)
    graph_version = db.TextField(null=True)
    current_node = db.TextField(null=True)
    message = db.TextField(null=True)
    loose_head = db.BinaryField(null=True)  # until it has a bundle

    class Meta:
        constraints = [db.UniqueConstraint(fields=["project", "trace_id"], name="trace_by_id")]
        indexes = [
            db.Index(fields=["project", "started_at", "id"], name="trace_by_start"),
            db.Index(fields=["project", "agent", "started_at"], name="trace_by_agent"),
            db.Index(fields=["project", "status", "started_at"], name="trace_by_status", condition=~Q(status="ok")),
            db.Index(
                fields=["project", "thread_id", "started_at", "id"],
                name="trace_by_thread",
                condition=Q(thread_id__isnull=False),
            ),
            db.Index(
                fields=["project", "user_id", "started_at"], name="trace_by_user", condition=Q(user_id__isnull=False)
            ),
            db.Index(fields=["project", "cost", "id"], name="trace_by_cost"),
            db.Index(fields=["project", "tokens", "id"], name="trace_by_tokens"),
            db.Index(fields=["project", "duration_us", "id"], name="trace_by_duration"),
            db.Index(fields=["project", "steps", "id"], name="trace_by_steps"),
            db.Index(fields=["project", "span_count", "id"], name="trace_by_spans"),
            db.Index(fields=["project", "tool_errors"], name="trace_by_tool_errors", condition=Q(tool_errors__gt=0)),
            db.Index(fields=["project", "started_at"], name="trace_unpriced", condition=Q(unpriced_calls__gt=0)),
            db.Index(fields=["project", "version"], name="trace_by_version"),  # incremental export
            db.Index(fields=["started_at"], name="trace_running", condition=Q(status="running")),  # the quiet sweep
        ]


class Page(TenantModel):
    """Some of a trace's spans without their content, packed."""

    pk = db.CompositePrimaryKey("trace_number", "number")
    trace_number = db.BigIntegerField()
    number = db.IntegerField()
    keys = db.BinaryField()  # which spans it holds, to find one without unpacking all
    body = db.BinaryField()


class Chunk(TenantModel):
    """Content of some of a trace's spans, packed together because each repeats the history so far."""

    pk = db.CompositePrimaryKey("trace_number", "checksum")
    trace_number = db.BigIntegerField()
    checksum = db.BigIntegerField()
    version = db.BigIntegerField()
    size = db.IntegerField()  # unpacked
    keys = db.BinaryField()
    body = db.BinaryField()


class Bundle(TenantModel):
    """The heads, first pages and content of some short runs, as three pieces of one frame."""

    pk = db.CompositePrimaryKey("project", "number")
    number = db.IntegerField()
    runs = db.IntegerField()
    size = db.IntegerField()  # unpacked
    heads = db.BinaryField()
    pages = db.BinaryField()
    contents = db.BinaryField()


class Call(TenantModel):
    """Finds reports of model calls by time. The span is the truth; rows here are only ever added."""

    pk = db.CompositePrimaryKey("project", "ended_us", "mark")
    ended_us = db.BigIntegerField()
    mark = db.BigIntegerField()  # a hash of the rest of the row
    started_us = db.BigIntegerField()
    source = db.BigIntegerField()
    response = db.BigIntegerField(null=True)  # a hash of the response id
    counts = db.BigIntegerField(null=True)  # a hash of the model and the token counts
    trace_id = db.UUIDField()
    span_id = db.TextField()


class RunAddress(TenantModel):
    """The trace of a LangSmith run, whose feedback and updates may name the run alone."""

    pk = db.CompositePrimaryKey("project", "run_id")
    run_id = db.UUIDField()
    trace_id = db.UUIDField()


class Thread(TenantModel):
    pk = db.CompositePrimaryKey("project", "thread_id")
    last_at = db.DateTimeField()  # the start of its newest run
    last_trace_number = db.BigIntegerField()
    tokens = db.BigIntegerField()
    cost = db.BigIntegerField()
    runs = db.IntegerField()
    model_calls = db.IntegerField()
    unpriced_calls = db.IntegerField()
    thread_id = db.TextField()
    status = db.TextField()  # of its newest run, as a trace's

    class Meta:
        indexes = [
            db.Index(fields=["project", "last_at", "last_trace_number"], name="thread_by_activity"),
            db.Index(fields=["project", "cost", "last_trace_number"], name="thread_by_cost"),
            db.Index(fields=["project", "tokens", "last_trace_number"], name="thread_by_tokens"),
            db.Index(fields=["project", "runs", "last_trace_number"], name="thread_by_runs"),
            db.Index(fields=["project", "status", "last_at"], name="thread_by_status", condition=~Q(status="ok")),
        ]


class Series(TenantModel):
    """The names behind a rollup's number."""

    pk = db.CompositePrimaryKey("project", "dimension", "number")
    number = db.BigIntegerField()  # a hash of the names
    dimension = db.SmallIntegerField()
    agent = db.TextField()
    version = db.TextField()
    key = db.TextField()
    detail = db.TextField()


class Rollup(TenantModel):
    """One series in one stretch of time. A sum of zero is stored as null, which takes no room."""

    pk = db.CompositePrimaryKey("project", "dimension", "grain", "start", "series")
    start = db.BigIntegerField()  # epoch seconds
    series = db.BigIntegerField()
    grain = db.IntegerField()  # seconds
    dimension = db.SmallIntegerField()
    count = db.BigIntegerField(null=True)
    errors = db.BigIntegerField(null=True)
    spans = db.BigIntegerField(null=True)
    steps = db.BigIntegerField(null=True)
    tool_errors = db.BigIntegerField(null=True)
    model_calls = db.BigIntegerField(null=True)
    input_tokens = db.BigIntegerField(null=True)
    cache_read_tokens = db.BigIntegerField(null=True)
    cache_write_tokens = db.BigIntegerField(null=True)
    output_tokens = db.BigIntegerField(null=True)
    reasoning_tokens = db.BigIntegerField(null=True)
    unpriced_calls = db.BigIntegerField(null=True)
    calls_without_usage = db.BigIntegerField(null=True)
    cost = db.DecimalField(max_digits=40, decimal_places=0, null=True)
    saved = db.DecimalField(max_digits=40, decimal_places=0, null=True)
    bins = db.BinaryField(null=True)  # pairs of 32-bit bin and count


class FollowUp(TenantModel):
    """A changed trace that is yet to be indexed and examined."""

    trace_number = db.BigIntegerField(primary_key=True)
    version = db.BigIntegerField()
    due_at = db.DateTimeField()

    class Meta:
        indexes = [db.Index(fields=["project", "due_at"], name="followup_by_due")]


class Segment(TenantModel):
    """The search index of some traces."""

    id = db.BigAutoField(primary_key=True)
    first_trace = db.BigIntegerField()
    last_trace = db.BigIntegerField()
    weight = db.BigIntegerField()
    purge = db.BooleanField()  # it holds words of deleted traces
    places = db.BinaryField()  # the traces' numbers, and the version at which each was indexed

    class Meta:
        indexes = [
            db.Index(fields=["project"], name="segment_by_project"),
            db.Index(fields=["id"], name="segment_to_purge", condition=Q(purge=True)),
        ]


class Block(TenantModel):
    """A segment's postings for a range of words."""

    pk = db.CompositePrimaryKey("segment", "last_word")
    segment = db.BigIntegerField()
    last_word = db.BigIntegerField()
    body = db.BinaryField()


class Tombstone(TenantModel):
    """A deleted trace, so that a client's retry doesn't bring it back and an incremental export learns of it."""

    pk = db.CompositePrimaryKey("project", "trace_id")
    trace_id = db.UUIDField()
    version = db.BigIntegerField()
    deleted_at = db.DateTimeField()

    class Meta:
        indexes = [db.Index(fields=["project", "version"], name="tombstone_by_version")]


class Score(TenantModel):
    """Feedback on a trace or span, which need not have arrived."""

    pk = db.CompositePrimaryKey("project", "score_id")
    score_id = db.UUIDField()
    trace_id = db.UUIDField()
    span_id = db.TextField(null=True)
    name = db.TextField()
    number = db.FloatField(null=True)
    is_boolean = db.BooleanField(default=False)
    text = db.TextField(null=True)
    comment = db.TextField(null=True)
    author = db.TextField(null=True)
    created_at = db.DateTimeField()

    class Meta:
        indexes = [
            db.Index(fields=["project", "trace_id"], name="score_by_trace"),
            db.Index(fields=["project", "name", "number"], name="score_by_name"),
            db.Index(fields=["project", "created_at"], name="score_by_time"),
        ]


def _rate(*, optional: bool = True) -> db.DecimalField:  # type: ignore[type-arg]
    return db.DecimalField(max_digits=18, decimal_places=10, null=optional, blank=optional)


class Price(TenantModel):
    """A project's own price for the models that match a pattern, in dollars per million tokens."""

    id = db.BigAutoField(primary_key=True)
    pattern = db.CharField(max_length=200)
    above_input_tokens = db.PositiveIntegerField(default=0)  # a second row with this set is a long-context tier
    input = _rate(optional=False)
    output = _rate(optional=False)
    cache_read = _rate()
    cache_write = _rate()
    cache_write_1h = _rate()
    reasoning = _rate()

    class Meta:
        constraints = [db.UniqueConstraint(fields=["project", "pattern", "above_input_tokens"], name="price_once")]
