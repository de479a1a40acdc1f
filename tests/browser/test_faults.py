import pytest

from tests.faults.harness import Rig, survive


@pytest.mark.timeout(600)
def test_nothing_is_lost_through_each_kind_of_fault(browser, tmp_path):
    with Rig(tmp_path) as rig:
        assert "arrived" in survive(rig, browser, seed=1)
