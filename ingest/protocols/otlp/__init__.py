"""OTLP over HTTP, in both of its encodings."""

from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope

from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.otlp import from_json, from_protobuf
from traces import jsontext
from traces.records import Delivery

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
# Exporters log the message, and a few examples tell as much as a thousand.
MAX_SENTENCES = 5


def decode(body: bytes, content_type: str) -> Delivery:
    media_type = batches.media_type(content_type)
    if media_type == JSON:
        return from_json.decode(body)
    if media_type in (PROTOBUF, "application/protobuf"):
        return from_protobuf.decode(body)
    raise Refused(415, f"Content-Type must be {PROTOBUF} or {JSON}.")


def reply(delivery: Delivery, content_type: str) -> tuple[bytes, str]:
    """The body of a 200, in the request's encoding. A warning is a partial success that rejects nothing."""
    message = " ".join((delivery.rejected + delivery.warnings)[:MAX_SENTENCES])
    if batches.media_type(content_type) == JSON:
        partial: dict[str, Any] = {"rejectedSpans": str(len(delivery.rejected)), "errorMessage": message}
        return jsontext.encode({"partialSuccess": partial} if message else {}), JSON
    response = ExportTraceServiceResponse()
    if message:
        response.partial_success.rejected_spans = len(delivery.rejected)
        response.partial_success.error_message = message
    return response.SerializeToString(), PROTOBUF


def refusal(message: str, content_type: str) -> tuple[bytes, str]:
    """The body of a 4xx or 5xx: a `google.rpc.Status`, whose code OTLP leaves unused."""
    if batches.media_type(content_type) == JSON:
        return jsontext.encode({"message": message}), JSON
    # A Status with only its message is a string in field 2, which this class writes without another dependency.
    return InstrumentationScope(version=message).SerializeToString(), PROTOBUF
