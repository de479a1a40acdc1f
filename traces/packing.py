"""Packed values: a format byte, then MessagePack in a zstd frame."""

import threading
import zlib
from collections.abc import Iterable, Sequence

import msgspec
import zstandard

FORMAT = 1
KEY_BYTES = 4

# As fast as level 1, but it looks back over a whole chunk or bundle, and comes within 4% of level 3's size.
_QUICK = zstandard.ZstdCompressionParameters(strategy=zstandard.STRATEGY_FAST, window_log=22, hash_log=16, min_match=6)


class _Codecs(threading.local):
    """zstd contexts are dear to make and can't be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(compression_params=_QUICK)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(value: object) -> bytes:
    return compress(msgspec.msgpack.encode(value))


def unpack[T](packed: bytes, decoder: msgspec.msgpack.Decoder[T]) -> T:
    return decoder.decode(decompress(packed))


def compress(encoded: bytes) -> bytes:
    return bytes([FORMAT]) + _codecs.compressor.compress(encoded)


def decompress(packed: bytes) -> bytes:
    return _codecs.decompressor.decompress(_frame(packed))


def compress_in_pieces(values: Sequence[bytes]) -> list[bytes]:
    """One frame, cut after each value. A later value borrows from the earlier ones, which can be read without it."""
    frame = _codecs.compressor.compressobj(sum(map(len, values)))
    pieces = [frame.compress(value) + frame.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for value in values[:-1]]
    pieces.append(frame.compress(values[-1]) + frame.flush())
    return [bytes([FORMAT]) + piece for piece in pieces]


def decompress_pieces(pieces: Iterable[bytes]) -> list[bytes]:
    """From the first piece on, as far as is needed."""
    frame = _codecs.decompressor.decompressobj()
    return [frame.decompress(_frame(piece)) for piece in pieces]


def _frame(packed: bytes) -> memoryview:
    if packed[0] != FORMAT:
        raise ValueError(f"This data has format {packed[0]}, which only a newer Wakeline can read.")
    return memoryview(packed)[1:]


def span_key(span_id: str) -> bytes:
    return zlib.crc32(span_id.encode()).to_bytes(KEY_BYTES)


def span_keys(span_ids: Iterable[str]) -> bytes:
    """Searched as plain bytes. A chance match only unpacks one page or chunk too many."""
    return b"".join(map(span_key, span_ids))
