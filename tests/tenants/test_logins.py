import base64
import time

import httpx
import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tenants.models import User
from tests.support.tenants import PASSWORD
from tests.tenants.support import AUTH, Visitor, mailed_link, parameter


def test_login_ignores_the_case_of_the_address_and_needs_the_password(project, visitor):
    assert visitor.log_in(project.owner_email, "wrong").status_code == 400
    assert visitor.me()["user"] is None
    assert visitor.log_in(f" {project.owner_email.upper()} ").status_code == 200
    assert visitor.me()["user"]["email"] == project.owner_email


def test_five_failures_lock_the_account_for_a_while(project, visitor):
    for _ in range(5):
        visitor.log_in(project.owner_email, "wrong")
    assert visitor.log_in(project.owner_email).json()["errors"][0]["code"] == "too_many_login_attempts"


def test_nobody_signs_up_uninvited(project, visitor):
    newcomer = {"email": f"new@{project.org}.example", "password": PASSWORD}
    assert visitor.post(f"{AUTH}/auth/signup", json=newcomer).status_code == 403
    assert visitor.post("/api/v1/setup", json={**newcomer, "token": "guess"}).status_code == 400
    assert visitor.post("/api/v1/invitation", json={**newcomer, "token": "guess"}).status_code == 404
    assert not User.objects.filter(email=newcomer["email"]).exists()


@pytest.mark.parametrize("path", ["/api/v1/organisations", "/api/v1/invitation", f"{AUTH}/auth/login"])
def test_a_cookie_without_the_csrf_token_changes_nothing(path, server, owner):
    assert httpx.post(server.url + path, json={"slug": "x"}, cookies=owner.cookies, verify=False).status_code == 403


def test_a_reset_link_works_once_and_ends_other_sessions(server, project, owner, visitor):
    unknown = f"nobody@{project.org}.example"
    replies = [visitor.post(f"{AUTH}/auth/password/request", json={"email": to}) for to in (unknown, owner.email)]
    assert replies[0].json() == replies[1].json()
    reset = {"key": parameter(mailed_link(server, owner.email), "key"), "password": "a new password"}
    visitor.post(f"{AUTH}/auth/password/reset", json=reset)

    assert visitor.post(f"{AUTH}/auth/password/reset", json=reset).status_code == 400
    assert visitor.log_in(owner.email, "a new password").status_code == 200
    assert owner.get("members").status_code == 401
    assert not server.mail.to(unknown)
    assert reset["key"] not in server.log


def test_two_step_login_needs_a_code_until_the_operator_resets_it(server, project, visitor, status_of):
    visitor.log_in(project.owner_email)
    visitor.post(f"{AUTH}/auth/reauthenticate", json={"password": PASSWORD})
    secret = visitor.get(f"{AUTH}/account/authenticators/totp").json()["meta"]["secret"]
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    visitor.post(f"{AUTH}/account/authenticators/totp", json={"code": app.generate(time.time()).decode()})
    recovery = visitor.get(f"{AUTH}/account/authenticators/recovery-codes").json()["data"]["unused_codes"][0]

    def second_step(code):
        browser = Visitor(server.url)
        assert browser.log_in(project.owner_email).status_code == status_of(browser) == 401
        browser.post(f"{AUTH}/auth/2fa/authenticate", json={"code": code})
        return status_of(browser)

    assert second_step(app.generate(time.time() + 30).decode()) == 200
    assert [second_step(recovery), second_step(recovery)] == [200, 401]
    server.run("user", "reset", project.owner_email, "--password-stdin", input="from the operator\r\n")
    assert Visitor(server.url).log_in(project.owner_email, "from the operator").status_code == 200
