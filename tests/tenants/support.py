import re
from urllib.parse import parse_qs, urlsplit

import httpx
from websockets.sync.client import connect

from tests.support import wait_for
from tests.support.tenants import PASSWORD

AUTH = "/api/auth/browser/v1"


class Visitor(httpx.Client):
    """A browser that nobody has logged in to yet."""

    def __init__(self, url):
        super().__init__(base_url=url, timeout=30, verify=False, event_hooks={"request": [self._add_csrf_token]})
        self.me()

    def _add_csrf_token(self, request):
        request.headers["x-csrftoken"] = self.cookies.get("csrftoken", "")

    def me(self):
        return self.get("/api/v1/me").json()

    def log_in(self, email, password=PASSWORD):
        return self.post(f"{AUTH}/auth/login", json={"email": email, "password": password})

    def accept(self, link, **values):
        return self.post("/api/v1/invitation", json={"token": parameter(link, "token"), **values})


def parameter(link, name):
    return parse_qs(urlsplit(link).query)[name][0]


def mailed_link(server, address):
    message = wait_for(lambda: server.mail.to(address))[-1]
    return re.search(r"http://\S+", message.get_content())[0]


def open_socket(server, path, client, origin=None):
    """Opens a socket with an httpx client's key or cookies."""
    headers = {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in client.cookies.jar)}
    if "authorization" in client.headers:
        headers["Authorization"] = client.headers["authorization"]
    url = server.url.replace("http", "ws") + path
    return connect(url, additional_headers=headers, origin=origin or server.url, open_timeout=30, proxy=None)
