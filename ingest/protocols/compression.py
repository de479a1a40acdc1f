"""Decompresses a body without ever holding much more than the limit."""

import gzip
import io
import zlib

import zstandard

from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_DECOMPRESSED_BYTES, MIB

# Four bytes of zstd can stand for 128 KiB, so a step of this size gives at most 32 MiB.
_ZSTD_STEP_BYTES = 1024


def decompress(body: bytes, content_encoding: str | None) -> bytes:
    encoding = (content_encoding or "").strip().lower() or "identity"
    if encoding not in _READERS:
        raise Refused(415, f"Content-Encoding {encoding[:40]!r} is not supported. Use gzip, deflate, zstd or none.")
    try:
        plain = _READERS[encoding](body)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise Refused(400, f"The body is not valid {encoding}, as Content-Encoding says: {error}") from None
    if len(plain) > MAX_DECOMPRESSED_BYTES:
        raise Refused(413, f"The body is over {MAX_DECOMPRESSED_BYTES // MIB} MiB uncompressed. Send smaller batches.")
    return plain


def _gzip(body: bytes) -> bytes:
    plain = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as reader:
        while plain.tell() <= MAX_DECOMPRESSED_BYTES and (piece := reader.read(MIB)):
            plain.write(piece)
    return plain.getvalue()


def _deflate(body: bytes) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(body, MAX_DECOMPRESSED_BYTES + 1)
    if not stream.eof and len(plain) <= MAX_DECOMPRESSED_BYTES:
        raise EOFError("it ends early")
    return plain


def _zstd(body: bytes) -> bytes:
    """LangSmith sends several frames that declare no size. The library's stream reader would hide a cut one."""
    plain, decompressor = io.BytesIO(), zstandard.ZstdDecompressor()
    frame, position = decompressor.decompressobj(), 0
    while position < len(body):
        if frame.eof:
            frame = decompressor.decompressobj()
        step = body[position : position + _ZSTD_STEP_BYTES]
        plain.write(frame.decompress(step))
        if plain.tell() > MAX_DECOMPRESSED_BYTES:
            return plain.getvalue()
        position += len(step) - len(frame.unused_data)
    if not frame.eof:
        raise EOFError("it ends early")
    return plain.getvalue()


_READERS = {"identity": bytes, "gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "zstd": _zstd}
