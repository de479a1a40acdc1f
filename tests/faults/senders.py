"""Clients that send known runs and retry until each request is acknowledged."""

import random
import threading
import time
from itertools import count

import httpx

from tests.ingest import traffic


class Senders:
    """Each run is of the agent that `agent` names when it is made."""

    def __init__(self, url, key, seed, clients=2, pause_s=0.1):
        self.agent = "agent-0"
        self.runs = []
        self._http = httpx.Client(base_url=url, headers={"x-api-key": key}, timeout=10)
        self._pause_s = pause_s
        self._ending = threading.Event()
        self._errors = []
        self._threads = [
            threading.Thread(target=self._send, args=(seed * 100 + n,), daemon=True) for n in range(clients)
        ]
        for thread in self._threads:
            thread.start()

    def _send(self, seed):
        rng = random.Random(seed)
        for number in count():
            if self._ending.is_set():
                return
            run = traffic.make_run(rng, rng.randint(1, 8), recent=True)
            run.root["name"] = self.agent
            for batch in traffic.deliveries([run], seed + number):
                self._post(batch)
                time.sleep(self._pause_s)
            self.runs.append(run)

    def _post(self, events):
        while True:
            try:
                reply = self._http.post("/v1/events", json={"events": events})
                if reply.status_code == 202:
                    return
                if reply.status_code not in (429, 503):  # what OpenTelemetry's exporters would drop
                    self._errors.append(f"{reply.status_code} {reply.text}")
            except httpx.TransportError:
                pass
            time.sleep(0.2)

    def finish(self):
        """Returns once every run that was begun is acknowledged in full."""
        self._ending.set()
        for thread in self._threads:
            thread.join(180)
            assert not thread.is_alive(), "The server never took requests again."
        assert self._errors == []
        return self.runs
