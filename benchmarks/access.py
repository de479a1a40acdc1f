"""CPU of a request that does almost nothing but get in: the server's, Django's and DRF's work, and the door."""

import json

from benchmarks.stack import running, timings_ms

REQUESTS = 1000
_LOG_IN = """
from tests.support.tenants import add_member, session_cookies
print("cookie", "; ".join(map("=".join, session_cookies(add_member("bench", "viewer")).items())))
"""


def main() -> None:
    with running() as stack:
        (project,) = stack.projects("bench/access")
        cookie = stack.server.run("shell", "-v0", "-c", _LOG_IN).stdout.partition("cookie ")[2].strip()
        for name, headers in (("key", {"x-api-key": project.key}), ("login", {"cookie": cookie})):

            def read(headers: dict[str, str] = headers) -> object:
                return json.loads(stack.client.request("GET", "/api/v1/projects/bench/access/extent", headers))

            read()
            before = stack.cpu_seconds()
            median, p95 = timings_ms([read] * REQUESTS)
            used = stack.cpu_seconds() - before
            cpu = ", ".join(f"{role} {used[role] / REQUESTS * 1000:.2f} ms" for role in ("web", "postgres"))
            print(f"{name}: median {median:.2f} ms, p95 {p95:.2f} ms; CPU a request: {cpu}")


if __name__ == "__main__":
    main()
