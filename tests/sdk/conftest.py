import gc
import logging
import os
import subprocess
import sys
import textwrap

import pytest

import wakeline
from tests.sdk.recorder import Recorder


@pytest.fixture(autouse=True)
def no_contained_faults(caplog):
    """The SDK logs its own faults instead of raising them. In tests they fail."""
    yield
    wakeline.shutdown()
    assert not [each for each in caplog.get_records("call") if each.name == "wakeline" and each.exc_info]


@pytest.fixture
def recorder():
    recorder = Recorder()
    wakeline.init(recorder.url, "key", service="shop")
    yield recorder
    wakeline.shutdown()
    recorder.close()


@pytest.fixture
def warnings_logged(caplog):
    return lambda: [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.fixture
def collected():
    """Collect only what the test made: the whole session's heap takes a second to scan."""
    gc.freeze()
    yield gc.collect
    gc.unfreeze()


@pytest.fixture
def run_python():
    def run(code, url, key="key"):
        environment = os.environ | {"WAKELINE_URL": url, "WAKELINE_API_KEY": key}
        command = [sys.executable, "-c", textwrap.dedent(code)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    return run
