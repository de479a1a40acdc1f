import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from playwright.sync_api import expect

from tests.data.support import chat
from tests.support import wait_for
from tests.support.server import Server
from tests.support.spans import get, send
from tests.support.tenants import PASSWORD, create_project
from tests.tenants.support import Visitor, mailed_link, parameter


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def log_in(page, email, password=PASSWORD):
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(password)
    press(page, "Log in")


def test_a_colleague_accepts_from_the_real_email_and_is_later_removed(server, project, page, home, open_page):
    create_project(project.org, "secret")
    email = f"colleague@{project.org}.example"
    page.goto(f"{home}/settings/members")
    press(page, "Invite someone")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Role").select_option("viewer")
    page.get_by_label("All projects").uncheck()
    page.get_by_role("checkbox", name="shop").check()
    press(page, "Invite")
    press(page, "Done")

    colleague = open_page()
    colleague.goto(mailed_link(server, email))
    expect(colleague.get_by_role("heading", name=f"Join {project.org}")).to_be_visible()
    colleague.get_by_label("Password").fill(PASSWORD)
    press(colleague, "Accept invitation")
    expect(colleague).to_have_url(home)
    colleague.goto(f"/p/{project.org}/secret")
    expect(colleague.get_by_text("There is nothing here")).to_be_visible()

    page.reload()
    row = page.get_by_role("row", name=email)
    expect(row).to_contain_text("viewer")
    press(row, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(row).to_have_count(0)
    colleague.goto("/")
    expect(colleague.get_by_text("You are in no organisation")).to_be_visible()
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_role("row", name="member.removed")).to_contain_text(email)


def test_a_new_project_gets_a_key_that_is_revoked_and_is_then_deleted(project, page):
    page.goto("/organisations")
    press(page, "New project")
    page.get_by_label("Name").fill("Café <b>Bot</b>")
    press(page, "Create")
    expect(page).to_have_url(f"/p/{project.org}/cafe-b-bot-b")
    page.goto(f"{page.url}/settings/keys")
    press(page, "New key")
    page.get_by_role("checkbox", name="read:").check()
    press(page, "Create key")
    headers = {"Authorization": f"Bearer {page.get_by_role('dialog').locator('pre').inner_text()}"}
    traces = f"/api/v1/projects/{project.org}/cafe-b-bot-b/traces"
    assert project.http.get(traces, headers=headers).status_code == 200
    press(page, "Done")
    press(page, "Revoke")
    press(page.get_by_role("dialog"), "Revoke")
    expect(page.get_by_text("No keys yet")).to_be_visible()

    page.get_by_role("link", name="General").click()
    press(page, "Delete")
    page.get_by_label("to confirm").fill("cafe-b-bot-b")
    press(page.get_by_role("dialog"), "Delete")
    expect(page).to_have_url(f"/p/{project.org}/{project.slug}")


def test_a_forgotten_password_is_reset_and_two_step_login_turned_on(server, project, home, open_page):
    page = open_page()
    page.goto("/login")
    page.get_by_role("link", name="Forgot your password?").click()
    expect(page.get_by_role("heading", name="Reset your password")).to_be_visible()
    page.get_by_label("Email").fill(project.owner_email)
    press(page, "Send the link")
    expect(page.get_by_text("a link is on its way")).to_be_visible()
    page.goto(mailed_link(server, project.owner_email))
    page.get_by_label("New password").fill("a new password")
    press(page, "Change password")
    expect(page.get_by_text("has been changed")).to_be_visible()

    page.goto("/account")
    log_in(page, project.owner_email, "a new password")
    press(page, "Turn on")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Password").fill("a new password")
    press(dialog, "Continue")
    app = TOTP(base64.b32decode(dialog.locator("pre").inner_text()), 6, SHA1(), 30)
    dialog.get_by_role("textbox", name="Code").fill(app.generate(time.time()).decode())
    press(dialog, "Confirm")
    expect(dialog.locator("pre")).to_have_text(re.compile(r"(\d{8}\s*){10}"))

    page = open_page()
    page.goto("/login?next=//127.0.0.1:1/elsewhere")
    log_in(page, project.owner_email, "a new password")
    code = app.generate(time.time() + 30).decode()
    page.get_by_label("Code").fill(f"{code[:3]} {code[3:]}")
    press(page, "Confirm")
    expect(page).to_have_url(home)


def test_masking_is_tried_and_saved_and_a_user_is_erased(project, page, home):
    send(project, chat("hello", user_id="ada"))
    page.goto(f"{home}/settings/data")
    page.get_by_label("Email addresses").check()
    page.get_by_label("Your own patterns").fill("ACCT-(")
    page.get_by_label("Try it").fill("ada@example.com has ACCT-12")
    expect(page.get_by_text("no RE2 pattern")).to_be_visible()
    page.get_by_label("Your own patterns").fill("ACCT-\\d+\n")
    expect(page.get_by_text("[email] has [masked]")).to_be_visible()
    press(page, "Save masking")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert get(project, "data")["mask_patterns"] == ["ACCT-\\d+"]

    press(page, "Erase data")
    page.get_by_label("User id").fill("ada")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_role("row", name="An end user")).to_contain_text("Done")
    assert get(project, "traces")["results"] == []


def test_the_printed_link_creates_the_first_owner_once(open_page, tmp_path):
    with Server(tmp_path / "data").start() as fresh:
        link = re.search(r"http\S+/setup\S+", wait_for(lambda: "/setup" in fresh.log and fresh.log, 180))[0]
        page = open_page()
        page.goto(link)
        page.get_by_label("Email").fill("Ada@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_label("Organisation").fill("Acme Ltd.")
        press(page, "Create account")
        expect(page).to_have_url(f"{fresh.url}/p/acme-ltd/default")
        page.goto(f"{fresh.url}/admin/")
        expect(page.get_by_text("Wakeline operator").first).to_be_visible()

        token = parameter(link, "token")
        again = Visitor(fresh.url).post(
            "/api/v1/setup", json={"token": token, "email": "b@example.com", "password": PASSWORD}
        )
        assert "has been used" in again.json()["detail"]
        page.close()
