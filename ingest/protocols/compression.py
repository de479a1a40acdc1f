"""Decompresses a body without ever holding much more than the limit."""

import io
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import zstandard

from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_DECOMPRESSED_BYTES, MAX_SPANS, MIB

# How much is fed in at a time, so that one step gives at most 32 MiB: four bytes of zstd can stand for 128 KiB.
_ZLIB_STEP_BYTES = 16 * 1024
_ZSTD_STEP_BYTES = 1024
_GZIP = 16 + zlib.MAX_WBITS


def decompress(body: bytes, content_encoding: str | None) -> bytes:
    encoding = (content_encoding or "").strip().lower()
    try:
        match encoding:
            case "" | "identity":
                return body
            case "gzip" | "x-gzip":
                return _read_frames(body, partial(zlib.decompressobj, _GZIP), _ZLIB_STEP_BYTES)
            case "deflate":
                return _read_frames(body, zlib.decompressobj, _ZLIB_STEP_BYTES)
            case "zstd":
                return _read_frames(body, zstandard.ZstdDecompressor().decompressobj, _ZSTD_STEP_BYTES)
    except (EOFError, zlib.error, zstandard.ZstdError) as error:
        raise Refused(400, f"The body is not valid {encoding}, as Content-Encoding says: {error}") from None
    raise Refused(415, f"Content-Encoding {encoding[:40]!r} is not supported. Use gzip, deflate, zstd or none.")


def _read_frames(body: bytes, open_frame: Callable[[], Any], step_bytes: int) -> bytes:
    """LangSmith sends several frames that declare no size. Zstandard's own stream reader would hide a cut one."""
    plain, position = io.BytesIO(), 0
    for _ in range(MAX_SPANS):
        frame = open_frame()
        while not frame.eof:
            if not (step := body[position : position + step_bytes]):
                raise EOFError("it ends early")
            plain.write(frame.decompress(step))
            position += len(step) - len(frame.unused_data)
            if plain.tell() > MAX_DECOMPRESSED_BYTES:
                limit = f"{MAX_DECOMPRESSED_BYTES // MIB} MiB"
                raise Refused(413, f"The body is over {limit} uncompressed. Send smaller batches.")
        if position == len(body):
            return plain.getvalue()
    raise Refused(413, f"The body has more than {MAX_SPANS:,} compressed frames. Send smaller batches.")
