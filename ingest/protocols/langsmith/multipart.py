"""Splits multipart/form-data. General parsers take longer over a run's ten parts than we have for the whole run."""

import re
from collections.abc import Iterator

from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_SPANS

# A run has at most seven parts, and may have attachments.
MAX_PARTS = 10 * MAX_SPANS

_BOUNDARY = re.compile(r';\s*boundary=(?:"([^"]+)"|([^;\s]+))', re.I)
_NAME = re.compile(rb'; ?name="?([^"\r;]*)')


def read_parts(body: bytes, content_type: str) -> Iterator[tuple[str, bytes]]:
    """Each part's name and bytes."""
    if batches.media_type(content_type) != "multipart/form-data":
        raise Refused(415, "Content-Type must be multipart/form-data.")
    if not (boundary := _BOUNDARY.search(content_type)):
        raise Refused(400, "Content-Type has no `boundary`.")
    batches.check_values(body, b",[{")
    delimiter = b"\r\n--" + (boundary[1] or boundary[2]).encode(errors="replace")
    parts = (b"\r\n" + body).split(delimiter, MAX_PARTS + 2)[1:]
    if len(parts) > MAX_PARTS + 1:
        raise Refused(413, f"The body has more than {MAX_PARTS:,} parts. Send smaller batches.")
    if not parts or not parts.pop().startswith(b"--"):
        raise Refused(400, "The body does not end with the closing `boundary`: it was cut short, or has another.")
    for part in parts:
        headers, _, data = part.partition(b"\r\n\r\n")
        if name := _NAME.search(headers):
            yield name[1].decode(errors="replace"), data
