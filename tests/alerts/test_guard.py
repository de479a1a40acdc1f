"""Every name is resolved by the test, and a fence refuses any connection but to the test's own servers."""

import socket
from ipaddress import ip_address, ip_network
from types import SimpleNamespace

import pytest
from django.test import override_settings

from alerts.delivery import guard
from alerts.delivery.errors import DeliveryError
from tests.alerts.support import receiver
from tests.support.tls import trusted_tls

ALLOWED, FORBIDDEN = "127.0.0.1", "127.0.0.2"


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """`names` maps a name to its answers, one for each look-up. Only addresses in `open` can be connected to."""
    network = SimpleNamespace(names={}, open=set(), tried=[])
    connect = socket.socket.connect

    def resolve(host, port, *_, **__):
        if not network.names.get(host):
            raise socket.gaierror(socket.EAI_NONAME, "unknown in this test")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (one, port or 0)) for one in network.names[host].pop(0)]

    def fenced(self, address):
        network.tried.append(address)
        if address not in network.open:
            raise ConnectionRefusedError(f"{address} is not a server of this test")
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", fenced)
    monkeypatch.setattr(socket.socket, "connect_ex", fenced)
    with override_settings(WEBHOOK_ALLOWED_NETWORKS=[ip_network(ALLOWED)]):
        yield network


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        *((address, False) for address in ("127.0.0.2", "10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1")),
        *((address, False) for address in ("0.0.0.0", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "ff0e::1")),
        *((address, False) for address in ("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "::10.0.0.1")),
        *((address, True) for address in (ALLOWED, "::ffff:127.0.0.1", "11.0.0.1", "64:ff9b::11.0.0.1", "2a00::1")),
    ],
)
def test_addresses_are_classified_without_any_connection(address, allowed):
    assert guard.is_allowed(ip_address(address)) is allowed


@pytest.mark.parametrize(
    "url", ["ftp://hooks.test/", "hooks.test", "http://", "http://hooks.test:99999/", "http://a..b/"]
)
def test_malformed_urls_are_refused(url):
    with pytest.raises(DeliveryError, match="URL"):
        guard.parse(url)


@pytest.mark.parametrize("answer", [[FORBIDDEN], [ALLOWED, FORBIDDEN]])
@pytest.mark.parametrize("host", ["hooks.test", FORBIDDEN])
def test_a_forbidden_address_is_never_connected_to(network, host, answer):
    with receiver(FORBIDDEN) as inside:
        network.open.add(inside.address)
        network.names = {"hooks.test": [answer], FORBIDDEN: [[FORBIDDEN]]}
        with pytest.raises(DeliveryError, match="private or local") as refusal:
            guard.post(f"http://{host}:{inside.port}/", b"{}", {})
    assert not refusal.value.retry
    assert network.tried == []


def test_loopback_is_forbidden_unless_the_operator_allows_it(network):
    with receiver() as local:
        network.open.add(local.address)
        network.names = {"hooks.test": [[ALLOWED], [ALLOWED]]}
        url = f"http://hooks.test:{local.port}/"
        with override_settings(WEBHOOK_ALLOWED_NETWORKS=[]), pytest.raises(DeliveryError, match="private or local"):
            guard.post(url, b"{}", {})
        assert local.requests == []
        assert guard.post(url, b"{}", {}).status_code == 200


def test_a_name_that_changes_its_answer_is_reached_at_the_checked_address(network):
    with receiver() as outside:
        network.open.add(outside.address)
        network.names = {"hooks.test": [[ALLOWED], [FORBIDDEN]]}
        assert guard.post(f"http://hooks.test:{outside.port}/", b"{}", {}).status_code == 200
    assert network.tried == [outside.address]
    assert outside.requests[0].headers["host"] == f"hooks.test:{outside.port}"


def test_redirects_and_proxies_are_not_followed(network, monkeypatch):
    with receiver(FORBIDDEN) as inside, receiver(statuses=[307], headers={"Location": inside.url}) as outside:
        network.open |= {inside.address, outside.address}
        network.names = {"hooks.test": [[ALLOWED]]}
        monkeypatch.setenv("http_proxy", inside.url)
        monkeypatch.setenv("no_proxy", "")
        assert guard.post(f"http://hooks.test:{outside.port}/", b"{}", {}).status_code == 307
    assert network.tried == [outside.address]


def test_the_certificate_is_checked_against_the_name(network, monkeypatch, tmp_path):
    tls = trusted_tls("hooks.test", tmp_path, monkeypatch)
    with receiver(tls=tls) as secure:
        network.open.add(secure.address)
        network.names = {"hooks.test": [[ALLOWED]], "other.test": [[ALLOWED]]}
        assert guard.post(f"https://hooks.test:{secure.port}/", b"{}", {}).status_code == 200
        with pytest.raises(DeliveryError, match="CERTIFICATE_VERIFY_FAILED"):
            guard.post(f"https://other.test:{secure.port}/", b"{}", {})
