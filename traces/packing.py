"""Packed values: a format byte, then MessagePack in a zstd frame."""

import threading
import zlib
from collections.abc import Iterable
from typing import TypeVar

import msgspec
import zstandard

FORMAT = 1
KEY_BYTES = 4

T = TypeVar("T")


class _Codecs(threading.local):
    """zstd contexts are dear to make and can't be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(value: object) -> bytes:
    return bytes([FORMAT]) + _codecs.compressor.compress(msgspec.msgpack.encode(value))


def unpack(packed: bytes, decoder: msgspec.msgpack.Decoder[T]) -> T:
    if packed[0] != FORMAT:
        raise ValueError(f"This data has format {packed[0]}, which only a newer Wakeline can read.")
    return decoder.decode(_codecs.decompressor.decompress(memoryview(packed)[1:]))


def span_key(span_id: str) -> bytes:
    return zlib.crc32(span_id.encode()).to_bytes(KEY_BYTES)


def span_keys(span_ids: Iterable[str]) -> bytes:
    """Searched as plain bytes. A chance match only unpacks one page or chunk too many."""
    return b"".join(map(span_key, span_ids))
