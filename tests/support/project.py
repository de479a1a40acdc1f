"""A project as its user reaches it."""

import httpx

from tests.support import wait_for


class ProjectClient:
    def __init__(self, url, created):
        self._created = created
        options = {"headers": {"Authorization": f"Bearer {created.key}"}, "timeout": 60, "verify": False}
        self.http = httpx.Client(base_url=url, **options)
        self.api = httpx.Client(base_url=f"{url}/api/v1/projects/{created.org}/{created.slug}/", **options)

    def __getattr__(self, name):
        return getattr(self._created, name)

    def drain(self):
        """Waits until everything accepted has been digested and indexed."""

        def drained():
            pipeline = self.api.get("pipeline").raise_for_status().json()
            assert pipeline["pending"] == 0, pipeline
            return pipeline

        return wait_for(drained)

    def close(self):
        self.http.close()
        self.api.close()
