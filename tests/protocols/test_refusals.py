"""A request that can't be taken is refused with its cause, in the encoding that it came in."""

import gzip
import json
import zlib

import pytest
import zstandard
from google.rpc.status_pb2 import Status

from ingest.protocols import events, langsmith, otlp
from ingest.protocols.compression import decompress
from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_DECOMPRESSED_BYTES, MAX_SPANS, MAX_VALUE_BYTES, MAX_VALUES
from tests.protocols import routes
from tests.protocols.routes import JSON, PROTOBUF, Sent, new_id

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "zstd": zstandard.ZstdCompressor(write_content_size=False).compress,
}
MULTIPART = {"content-type": "multipart/form-data; boundary=edge"}


@pytest.fixture(scope="module")
def shop(make_project):
    return make_project()


@pytest.mark.parametrize(
    ("path", "headers", "body", "status", "cause"),
    [
        ("/v1/events", JSON, b'{"events": 5}', 400, "$.events"),
        ("/v1/events", JSON, b'{"spans": []}', 400, "`events`"),
        ("/v1/events", JSON, b'{"events": [', 400, "truncated"),
        ("/v1/events", JSON, b'{"events": ' + b"[" * 900_000, 400, "nested"),
        ("/v1/events", JSON | {"content-encoding": "br"}, b"{}", 415, "gzip"),
        ("/v1/events", JSON | {"content-encoding": "gzip"}, b"{}", 400, "gzip"),
        ("/v1/traces", JSON, b'{"resourceSpans": [{"scopeSpans": 1}]}', 400, "$.resourceSpans[0].scopeSpans"),
        ("/v1/traces", JSON, b'{"resource_spans": [{}]}', 400, "camelCase"),
        ("/v1/traces", {"content-type": "text/plain"}, b"", 415, "application/x-protobuf"),
        ("/runs/batch", JSON, b'{"post": {}}', 400, "$.post"),
        ("/runs/multipart", JSON, b"{}", 415, "multipart/form-data"),
        ("/runs/multipart", MULTIPART, routes.langsmith_multipart([Sent(new_id())])[1][:-20], 400, "cut short"),
        ("/runs", JSON, b'{"id": "7"}', 400, "`id`"),
        ("/feedback", JSON, b'{"score": 1}', 400, "`key`"),
        ("/v3/segment", JSON, b'{"traceId": "a", "spans": []}', 400, "traceSegmentId"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(shop, path, headers, body, status, cause):
    reply = shop.http.post(path, content=body, headers=headers)
    assert reply.status_code == status
    assert cause in reply.text


def test_a_protobuf_request_is_refused_in_protobuf(shop):
    reply = shop.http.post("/v1/traces", content=b"\xff\xff", headers=PROTOBUF)
    assert (reply.status_code, reply.headers["content-type"]) == (400, "application/x-protobuf")
    assert "ExportTraceServiceRequest" in Status.FromString(reply.content).message


@pytest.mark.parametrize(("headers", "body"), [(PROTOBUF, b""), (JSON, b"{}")])
def test_an_empty_export_succeeds(shop, headers, body):
    assert shop.http.post("/v1/traces", content=body, headers=headers).status_code == 200


def status_of(function, *arguments):
    with pytest.raises(Refused) as caught:
        function(*arguments)
    return caught.value.status


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_decompression_is_whole_and_bounded(encoding):
    compress, text = COMPRESSORS[encoding], json.dumps(list(range(100_000))).encode()
    assert decompress(compress(text), encoding.upper()) == text
    assert status_of(decompress, compress(text)[:-9], encoding) == 400
    assert status_of(decompress, compress(bytes(MAX_DECOMPRESSED_BYTES + 1)), encoding) == 413


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_body_may_hold_several_frames(encoding):
    assert decompress(b"".join(map(COMPRESSORS[encoding], [b"one ", b"", b"two"])), encoding) == b"one two"
    assert status_of(decompress, COMPRESSORS[encoding](b"") * (MAX_SPANS + 1), encoding) == 413


def test_too_many_spans_or_values_are_refused():
    many = [{}] * (MAX_SPANS + 1)
    assert status_of(events.decode, json.dumps({"events": many}).encode(), "") == 413
    assert status_of(langsmith.decode_batch, json.dumps({"patch": many}).encode(), "") == 413
    assert status_of(otlp.decode, json.dumps(routes.otlp_request(many)).encode(), otlp.JSON) == 413
    assert status_of(otlp.decode, b"\x0a\x00" * (MAX_VALUES + 1), otlp.PROTOBUF) == 413
    assert status_of(events.decode, b'{"events": [' + b"0," * MAX_VALUES + b"0]}", "") == 413


def test_an_oversized_text_and_attribute_are_cut_visibly():
    text = "é " * (MAX_VALUE_BYTES // 2)
    span = Sent(new_id(), input=text, attributes={"log": text, "small": 1})
    delivery = otlp.decode(routes.otlp_protobuf([span])[1], otlp.PROTOBUF)
    content = delivery.events[0].content
    attributes = json.loads(content.attributes)
    assert len(delivery.warnings) == 2 and attributes["small"] == 1
    for cut in (json.loads(content.input), attributes["log"]):
        assert cut.startswith('"é é') and cut.endswith("more bytes]")
