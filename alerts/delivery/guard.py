"""The one client for URLs that users supply. It keeps them from reaching the server's own network."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from alerts.delivery.errors import DeliveryError

# For the whole exchange, so that a receiver which drips its answer can't hold a worker.
TIMEOUT_S = 10

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # These forms carry an IPv4 address, which is where the packets end up.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_ALLOWED_NETWORKS):
        return True
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_UNICAST)


def parse(text: str) -> httpx.URL:
    """Refuses what can be refused without asking DNS, so that a form can say so at once."""
    try:
        url = httpx.URL(text)
        url.raw_host.decode().encode("idna")
    except (httpx.InvalidURL, UnicodeError) as error:
        raise DeliveryError("This is not a valid URL.", retry=False) from error
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
        raise DeliveryError("Give a URL that starts with https:// or http://.", retry=False)
    try:
        address = ip_address(url.host)
    except ValueError:
        return url
    _check(url.host, [str(address)])
    return url


def post(text: str, body: bytes, headers: dict[str, str]) -> httpx.Response:
    """Posts JSON and gives the answer, whose body is never read. Redirects are not followed."""
    url = parse(text)
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise DeliveryError(f"The name {url.host} could not be resolved.", retry=True) from error
    addresses = [str(entry[4][0]) for entry in found]
    _check(url.host, addresses)
    try:
        return asyncio.run(_post(url, addresses, body, headers))
    except (TimeoutError, httpx.TimeoutException) as error:
        raise DeliveryError(f"{url.host} did not answer within {TIMEOUT_S} s.", retry=True) from error
    except httpx.HTTPError as error:
        raise DeliveryError(f"Could not reach {url.host}: {error}", retry=True) from error


def _check(host: str, addresses: list[str]) -> None:
    if not all(is_allowed(ip_address(address)) for address in addresses):
        raise DeliveryError(
            f"{host} is a private or local address. The operator can allow it in WAKELINE_WEBHOOK_ALLOWED_NETWORKS.",
            retry=False,
        )


async def _post(url: httpx.URL, addresses: list[str], body: bytes, headers: dict[str, str]) -> httpx.Response:
    headers = {"Host": url.netloc.decode(), "Content-Type": "application/json", "User-Agent": "Wakeline", **headers}
    # A proxy from the environment would be a second way out, and an unchecked one. SSL_CERT_FILE still holds.
    client = httpx.AsyncClient(
        trust_env=False, verify=httpx.create_ssl_context(), timeout=httpx.Timeout(None, connect=TIMEOUT_S / 3)
    )

    async def send(address: str) -> httpx.Response:
        # Connect to the address that was checked: a second look-up could answer differently.
        pinned, name = url.copy_with(host=address), {"sni_hostname": url.raw_host.decode()}
        async with client.stream("POST", pinned, content=body, headers=headers, extensions=name) as reply:
            return reply

    async with asyncio.timeout(TIMEOUT_S), client:
        for address in addresses[:-1]:
            try:
                return await send(address)
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return await send(addresses[-1])
