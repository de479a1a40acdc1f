import pytest

from tests.findings.tracing import traced


@pytest.fixture
def settle(project):
    """Traces this test's runs into `project`. Calling it waits until they have been examined."""
    with traced(project) as wait:
        yield wait
