"""One kept-alive connection to POST /v1/events.

It uses http.client, which tracers leave alone: a traced request of ours would itself be sent as a trace.
"""

from __future__ import annotations

import base64
import http.client
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import zstandard

TIMEOUT_S = 10
MAX_REPLY_BYTES = 4 * 2**20


class Address(NamedTuple):
    url: str
    api_key: str

    @classmethod
    def parse(cls, url: str, api_key: str) -> Address:
        url, api_key = url.strip().rstrip("/"), api_key.strip()
        if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", url, re.IGNORECASE):
            raise ValueError("WAKELINE_URL must look like https://wakeline.example.com.")
        if not api_key:
            raise ValueError("set WAKELINE_API_KEY, or pass api_key to wakeline.init().")
        if not (api_key.isascii() and api_key.isprintable()):
            raise ValueError("WAKELINE_API_KEY holds characters that no key has.")
        return cls(url, api_key)

    def __repr__(self) -> str:
        return f"Address({self.url!r})"


class Reply(NamedTuple):
    status: int  # 0 when no answer came, and `body` says why
    body: bytes
    retry_after_s: float = 0


class Transport:
    def __init__(self, address: Address) -> None:
        self.url = address.url
        self._parts = urlsplit(address.url)
        self._headers = {
            "Authorization": f"Bearer {address.api_key}",
            "Content-Type": "application/json",
            "Content-Encoding": "zstd",
            "User-Agent": "wakeline-python",
        }
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._connection: http.client.HTTPConnection | None = None

    def post(self, body: bytes) -> Reply:
        packed = self._compressor.compress(body)
        reused = self._connection is not None
        reply = self._attempt(packed)
        # Servers close idle connections. Sending twice is safe, since the same events count once.
        return self._attempt(packed) if reused and not reply.status else reply

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> http.client.HTTPConnection:
        host = self._parts.netloc
        if self._parts.scheme == "http":  # never through a proxy, which could read the key and the traces
            return http.client.HTTPConnection(host, timeout=TIMEOUT_S)
        # Not the system's settings: on macOS, asking for those can crash a forked process.
        address = getproxies_environment().get("https")
        if not address or proxy_bypass(host):
            return http.client.HTTPSConnection(host, timeout=TIMEOUT_S)
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
        connection = http.client.HTTPSConnection(proxy.hostname or "", proxy.port or 80, timeout=TIMEOUT_S)
        connection.set_tunnel(host, headers={"Proxy-Authorization": f"Basic {login}"} if proxy.username else None)
        return connection

    def _attempt(self, packed: bytes) -> Reply:
        try:
            if self._connection is None:
                self._connection = self._connect()
            self._connection.request("POST", f"{self._parts.path}/v1/events", packed, self._headers)
            response = self._connection.getresponse()
            wait = response.getheader("Retry-After", "")
            return Reply(response.status, response.read(MAX_REPLY_BYTES), int(wait) if wait.isdecimal() else 0)
        except (OSError, ValueError, OverflowError, http.client.HTTPException) as error:
            self.close()
            return Reply(0, str(error).encode())
