import base64
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import wakeline
from tests.sdk.recorder import Recorder
from tests.support.tls import trusted_tls


class Tunnel(BaseHTTPRequestHandler):
    """Leads to the test's recorder, whatever it is asked for."""

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(self.server.target) as onward:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: onward, onward: self.connection}
            while block := (source := select.select(other, [], [])[0][0]).recv(65536):
                other[source].sendall(block)


@pytest.mark.parametrize(
    ("secure", "exempt", "tunnelled"), [(True, "", True), (True, "localhost", False), (False, "", False)]
)
def test_only_tls_goes_through_the_proxy_in_the_environment(tmp_path, monkeypatch, secure, exempt, tunnelled):
    recorder = Recorder(tls=secure and trusted_tls("localhost", tmp_path, monkeypatch))
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.asked, proxy.target = [], recorder.server_address
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://me:p%40ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", exempt)
        wakeline.init(recorder.url, "key")
        with wakeline.span("sent"):
            pass
        assert recorder.one()["name"] == "sent"
        wakeline.shutdown()
        proxy.shutdown()
    recorder.close()
    login = f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert proxy.asked == [(f"localhost:{recorder.server_port}", login)] * tunnelled
