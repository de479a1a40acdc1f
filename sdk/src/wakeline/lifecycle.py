"""Starting and ending: the process's one client, across forks and up to its exit."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wakeline.errors import Contained, log

if TYPE_CHECKING:
    from wakeline.client import Client

DEFAULT_URL = "http://127.0.0.1:8000"

client: Client | None = None


def init(
    url: str | None = None,
    api_key: str | None = None,
    *,
    service: str | None = None,
    mask: Callable[[Any], Any] | None = None,
) -> None:
    """Trace every LangChain and LangGraph run of this process, and whatever `trace` and `span` mark.

    `mask` gets each input, output, error and metadata value as plain JSON data, and returns what may be sent.
    """
    global client
    # Imported here so that `import wakeline` stays quick.
    from importlib.util import find_spec

    from wakeline.client import Client, Settings
    from wakeline.transport import Address

    try:
        address = Address.parse(
            url or os.environ.get("WAKELINE_URL") or DEFAULT_URL, api_key or os.environ.get("WAKELINE_API_KEY", "")
        )
    except ValueError as problem:
        log.warning("Wakeline is off: %s", problem)
        shutdown()
        return
    settings = Settings(address, service or _service_name(), mask)
    if client and client.settings == settings:
        return
    shutdown()
    client = Client(settings)
    with Contained("hooking into LangChain"):
        if find_spec("langchain_core"):
            from wakeline.langchain.handler import install

            install()


def flush(timeout: float = 5.0) -> bool:
    """Wait until the server has everything recorded so far. False if some of it was refused or is still waiting."""
    return client.sender.flush(timeout) if client else True


def shutdown() -> None:
    """Cancel any span still open, send what is left and stop tracing. This runs by itself when the process exits."""
    global client
    closing, client = client, None
    if closing:
        closing.close()


def _service_name() -> str:
    if named := os.environ.get("WAKELINE_SERVICE") or os.environ.get("OTEL_SERVICE_NAME"):
        return named
    script = os.path.splitext(os.path.basename(sys.argv[0] if sys.argv else ""))[0]
    return script if script and script[0] not in "-_" else "default"


def _renew_after_fork() -> None:
    """The parent sends what was queued before the fork; the child starts afresh, with new locks and no thread."""
    global client
    if client:
        client = client.successor()


atexit.register(shutdown)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_after_fork)
