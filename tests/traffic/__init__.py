"""The HTTP requests that unmodified tracing clients sent while a scripted model ran, with the true usage.

`recordings/NAME.json` lists a recording's requests and its truth; `NAME.tar.xz` holds their bodies as sent.
"""

import base64
import json
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ingest.protocols import langsmith, otlp
from ingest.protocols.compression import decompress

FOLDER = Path(__file__).parent / "recordings"
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))

_LANGSMITH = {
    "/runs/multipart": langsmith.decode_multipart,
    "/runs/batch": langsmith.decode_batch,
    "/feedback": langsmith.decode_feedback,
}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    def plain_body(self):
        return decompress(self.body, self.headers.get("content-encoding"))

    def decoder(self):
        return _LANGSMITH.get(self.path, otlp.decode)

    def decode(self):
        return self.decoder()(self.plain_body(), self.headers["content-type"])

    def send(self, project):
        """With the key in the form that this client gave it."""
        basic = "Basic " + base64.b64encode(f"public:{project.key}".encode()).decode()
        authorization = basic if self.path.startswith("/api/public") else f"Bearer {project.key}"
        keys = {"x-api-key": project.key, "authorization": authorization}
        headers = {name: keys.get(name, value) for name, value in self.headers.items()}
        request = project.http.build_request(self.method, self.path, content=self.body, headers=headers)
        for name in keys.keys() - headers.keys():
            request.headers.pop(name, None)
        return project.http.send(request)


@dataclass(frozen=True)
class Recording:
    requests: list
    truth: dict
    not_on_the_wire: list
    wire: dict

    def events(self):
        """Every span's reports, with no server."""
        return [event for request in self.requests if request.body for event in request.decode().events]


@cache
def load(name):
    case = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    with tarfile.open(FOLDER / f"{name}.tar.xz") as bodies:
        requests = [
            Request(sent["method"], sent["path"], sent["headers"], bodies.extractfile(sent["body"]).read())
            for sent in case["requests"]
        ]
    return Recording(requests, case["truth"], case["not_on_the_wire"], case["wire"])


def replay(project, name, arrange=list):
    """Sends a recording to the real server. `arrange` reorders or repeats its requests. Drain the project after."""
    for request in arrange(load(name).requests):
        response = request.send(project)
        assert response.is_success, f"{request.path}: {response.status_code} {response.text}"
