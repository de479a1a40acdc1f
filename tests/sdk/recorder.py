"""A loopback server that records what the SDK sends, and answers as a test tells it to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import zstandard

import wakeline


class Recorder(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server_port}"
        self.bodies = []  # those that were accepted
        self.brake = {}
        self.retry_after = "0"
        self.refuse = lambda body: None  # may return a status, or block
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose."""

    def sent(self, section):
        return [item for body in list(self.bodies) for item in body.get(section, [])]

    def received(self, **wanted):
        """The spans so far, in start order, each with its events merged."""
        merged = {}
        for event in self.sent("events"):
            merged.setdefault((event["trace_id"], event["span_id"]), {}).update(event)
        spans = sorted(merged.values(), key=lambda span: span.get("started_at", 0))
        return [span for span in spans if all(span.get(name) == value for name, value in wanted.items())]

    def spans(self, **wanted):
        assert wakeline.flush(30)
        return self.received(**wanted)

    def one(self, **wanted):
        [span] = self.spans(**wanted)
        return span


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        packed = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(zstandard.decompress(packed), parse_constant=_not_json)
        status = self.server.refuse(body)
        if not status:
            self.server.bodies.append(body)
        reply = json.dumps({"detail": "Refused."} if status else {"rejected": [], "brake": self.server.brake}).encode()
        self.send_response(status or 202)
        self.send_header("Retry-After", self.server.retry_after)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass


def _not_json(constant):
    raise AssertionError(f"{constant} is not JSON")
