from contextlib import contextmanager

import wakeline


@contextmanager
def traced(project):
    """Sends this process's runs to a project, and gives a function that waits until they have been examined."""

    def settle():
        assert wakeline.flush(60)
        assert project.drain()["failed"] == 0

    wakeline.init(str(project.http.base_url), project.key)
    try:
        yield settle
    finally:
        wakeline.shutdown()
