def test_health_is_ok_once_everything_runs(server):
    assert server.health().json() == {"status": "ok", "failing": []}
