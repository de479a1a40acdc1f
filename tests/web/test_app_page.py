import httpx
import pytest


@pytest.mark.parametrize("path", ["/api/v1/nothing", "/v1/nothing", "/assets/gone.js", "/static/gone.css"])
def test_a_mistyped_api_or_asset_address_is_not_the_app(server, path):
    assert httpx.get(server.url + path).status_code == 404
