"""A gateway that calls a service, which runs a graph. Each is a process under SkyWalking's agent, and serves once."""

import os
import sys
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer


def gateway():
    urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[3]}/answer").close()


def service():
    import graphs

    graphs.build("support", {"look": graphs.work, "answer": graphs.answer}, [("look", "answer")]).invoke(graphs.INPUTS)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        {"gateway": gateway, "service": service}[sys.argv[2]]()
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    # The other plugins would import every library that the tests have installed.
    os.environ["SW_AGENT_DISABLE_PLUGINS"] = "sw_(?!http_server|urllib_request).*"
    exec(sys.argv[1], {"service_name": sys.argv[2]})
    if sys.argv[2] == "service":
        import wakeline

        wakeline.init()
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.handle_request()
