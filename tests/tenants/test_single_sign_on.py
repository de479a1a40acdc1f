"""A second web process, with sign-on through a local OpenID Connect provider."""

import os
import secrets

import httpx
import oidc_provider_mock
import pytest

from tests.support.server import Server
from tests.support.tenants import PASSWORD
from tests.tenants.support import AUTH, Visitor, parameter

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def web_process(tmp_path_factory, **settings):
    shared = {name: os.environ[f"WAKELINE_{name}"] for name in ("DATABASE_URL", "REDIS_URL")}
    return Server(tmp_path_factory.mktemp("web") / "data", **shared, **settings).start("web")


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, oidc_provider_mock.run_server_in_thread() as running:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://127.0.0.1:{running.server_port}"


@pytest.fixture(scope="module")
def web(server, provider, tmp_path_factory):
    oidc = {"OIDC_URL": provider, "OIDC_CLIENT_ID": "wakeline", "OIDC_CLIENT_SECRET": "shh", "OIDC_NAME": "Acme ID"}
    with web_process(tmp_path_factory, **oidc) as web:
        yield web.wait_until_healthy()


@pytest.fixture
def sign_on(web, provider):
    def sign_on(email, verified=True, invitation=None):
        """Returns who is logged in afterwards, and where the browser is sent."""
        subject, browser = secrets.token_hex(4), Visitor(web.url)
        claims = {"email": email, "email_verified": verified, "name": "Åsa"}
        httpx.put(f"{provider}/users/{subject}", json=claims, verify=False).raise_for_status()
        if invitation:
            browser.get("/api/v1/invitation", params={"token": parameter(invitation, "token")})
        form = {"provider": "sso", "process": "login", "callback_url": "/login"}
        authorise = browser.post(f"{AUTH}/auth/provider/redirect", data=form).headers["location"]
        assert "code_challenge=" in authorise
        consent = httpx.post(authorise, data={"sub": subject}, verify=False)
        assert consent.is_redirect, consent.text
        callback = consent.headers["location"]
        assert callback.startswith(f"{web.url}/api/auth/sso/callback?")
        location = browser.get(callback).headers["location"]
        return browser.me(), location

    return sign_on


def test_a_member_signs_on_only_with_an_address_that_the_provider_confirms(project, sign_on):
    assert sign_on(project.owner_email, verified=False)[0]["user"] is None
    me, _ = sign_on(project.owner_email.upper())
    assert (me["user"]["email"], me["user"]["has_password"], me["sso"]) == (project.owner_email, True, "Acme ID")


def test_a_newcomer_needs_an_invitation(project, owner, sign_on):
    email = f"new@{project.org}.example"
    me, location = sign_on(email)
    assert me["user"] is None and "error=signup_closed" in location

    owner.post("invitations", json={"email": email, "role": "viewer", "projects": None})
    assert sign_on(email, verified=False)[0]["user"] is None
    me, _ = sign_on(email)
    assert (me["user"]["name"], me["organisations"][0]["role"]) == ("Åsa", "viewer")


def test_a_link_lets_one_newcomer_sign_on(project, owner, sign_on):
    link = owner.post("invitations", json={"role": "member", "projects": None}).json()["link"]
    assert sign_on(f"first@{project.org}.example", invitation=link)[0]["organisations"][0]["slug"] == project.org
    assert sign_on(f"second@{project.org}.example", invitation=link)[0]["user"] is None


def test_open_sign_up_gives_an_account_in_no_organisation(project, tmp_path_factory, status_of):
    with web_process(tmp_path_factory, OPEN_SIGNUP="true") as web:
        browser = Visitor(web.wait_until_healthy().url)
        browser.post(f"{AUTH}/auth/signup", json={"email": f"open@{project.org}.example", "password": PASSWORD})
        assert status_of(browser) == 404
        assert browser.post("/api/v1/organisations", json={"slug": f"{project.org}-2"}).json()["role"] == "owner"
