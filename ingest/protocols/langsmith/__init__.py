"""LangSmith's ingest API, as its Python and JavaScript clients use it."""

from functools import partial

from msgspec import Raw, Struct

from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.langsmith.feedback import read_feedback
from ingest.protocols.langsmith.multipart import read_parts
from ingest.protocols.langsmith.runs import RunReader, TraceOf
from ingest.protocols.limits import MIB
from traces import jsontext
from traces.records import Delivery

# The body of GET /info. Python's sender thread dies if any key of the batch settings is missing, and an older version
# would keep feedback out of multipart.
INFO = {
    "version": "0.16.14",
    "instance_flags": {"zstd_compression_enabled": True, "gzip_body_enabled": True},
    "batch_ingest_config": {
        "use_multipart_endpoint": True,
        "size_limit": 100,
        "size_limit_bytes": 20 * MIB,
        "scale_up_qsize_trigger": 1000,
        "scale_up_nthreads_limit": 16,
        "scale_down_nempty_trigger": 4,
    },
}


class _Batch(Struct):
    post: list[Raw] | None = None
    patch: list[Raw] | None = None


_batch = jsontext.decoder(_Batch)
_one = jsontext.decoder(Raw)


def decode_multipart(body: bytes, content_type: str) -> Delivery:
    """Parts are named `post.ID` or `patch.ID`, with `.FIELD` for each bulky field, and `feedback.ID`."""
    runs: dict[tuple[str, str], dict[str, bytes]] = {}
    feedback, attachments = [], 0
    for name, data in read_parts(body, content_type):
        operation, _, rest = name.partition(".")
        run_id, _, field = rest.partition(".")
        if operation in ("post", "patch"):
            runs.setdefault((operation, run_id), {})[field] = data
        elif operation == "feedback" and not field:
            feedback.append(data)
        elif operation == "attachment":
            attachments += 1
    batches.check_count(max(len(runs), len(feedback)))
    delivery, reader = Delivery(), RunReader()
    batches.add_events(delivery, "runs", runs.items(), lambda run: reader.read_parts(*run[0], run[1]))
    delivery.scores = batches.each(delivery, "feedback", feedback, read_feedback)
    if attachments:
        delivery.warnings.append(f"Attachments are not stored: {attachments} left out.")
    return delivery


def decode_batch(body: bytes, content_type: str) -> Delivery:
    batch = batches.read_json(body, _batch)
    if batch == _Batch():
        raise Refused(400, "The body has neither `post` nor `patch`.")
    posts, patches = batch.post or [], batch.patch or []
    batches.check_count(len(posts) + len(patches))
    delivery, reader = Delivery(), RunReader()
    batches.add_events(delivery, "post", posts, partial(reader.read, "post", None))
    batches.add_events(delivery, "patch", patches, partial(reader.read, "patch", None))
    return delivery


def decode_run(body: bytes, run_id: str | None, trace_of: TraceOf) -> Delivery:
    """POST /runs, or PATCH /runs/{run_id}. `trace_of` gives the trace of a stored run, by its 32 hex digits."""
    delivery = Delivery()
    read = partial(RunReader(trace_of).read, "patch" if run_id else "post", run_id)
    batches.add_events(delivery, "run", [batches.read_json(body, _one)], read)
    return _whole(delivery)


def decode_feedback(body: bytes, content_type: str) -> Delivery:
    delivery = Delivery()
    delivery.scores = batches.each(delivery, "feedback", [bytes(batches.read_json(body, _one))], read_feedback)
    return _whole(delivery)


def _whole(delivery: Delivery) -> Delivery:
    """With one item in the request, leaving it out is refusing the request."""
    if delivery.rejected:
        raise Refused(400, delivery.rejected[0].replace("[0]", "", 1))
    return delivery
