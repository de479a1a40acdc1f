import base64
import hmac
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.test import override_settings

from alerts.delivery import outbox
from alerts.delivery.notices import Notice
from alerts.models import Alert, Budget, Message
from tenants.db import tenant
from tests.alerts.support import alerts, budget, costing, create, receiver, settled
from tests.support import wait_for
from tests.support.spans import get, send


def channel(project, url, kind="webhook"):
    return create(project.api, "channels", name="Ops", kind=kind, url=url)


def try_out(project, made):
    project.api.post("alerts/test", json={"emails": [], "channels": [made["id"]]}).raise_for_status()
    return settled(project, 1)[0]["messages"][0]


def first_message(project):
    return alerts(project)[0]["messages"][0]


def age_outbox(project, age):
    with tenant(project.id):
        Message.objects.update(queued_at=F("queued_at") - age, due_at=datetime.now(UTC))
        outbox.wake_courier()


def test_a_webhook_is_signed_and_retried_under_one_id(project):
    with receiver(statuses=[503]) as hook:
        made = channel(project, hook.url)
        budget(project, emails=[], channels=[made["id"]])
        send(project, costing(0.5))
        [message] = settled(project, 1)[0]["messages"]
    assert [attempt["error"] for attempt in message["attempts"]] == ["The receiver answered 503.", None]
    assert [request.headers["webhook-id"] for request in hook.requests] == [message["id"]] * 2
    request = hook.requests[-1]
    signed = f"{message['id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    signature = hmac.digest(base64.b64decode(made["secret"].removeprefix("whsec_")), signed, "sha256")
    assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    body = json.loads(request.body)
    assert (body["type"], body["data"]["threshold"], body["data"]["spent_usd"]) == ("budget.threshold", 50, "0.5")
    listed = project.api.get("channels").text
    assert made["secret"] not in listed
    assert "/hook" not in listed


def test_slack_gets_names_as_plain_text(project):
    with receiver() as hook:
        budget(project, name="<!channel>", emails=[], channels=[channel(project, hook.url, "slack")["id"]])
        send(project, costing(0.5, "<!here>"))
        settled(project, 1)
    body = json.loads(hook.requests[0].body)
    assert "&lt;!channel&gt;" in body["text"]
    assert {block["text"]["type"] for block in body["blocks"] if "<!" in block["text"]["text"]} == {"plain_text"}


def test_a_removed_slack_webhook_is_not_tried_again(project):
    with receiver(statuses=[404]) as hook:
        budget(project, emails=[], channels=[channel(project, hook.url, "slack")["id"]])
        send(project, costing(0.5))
        [message] = settled(project, 1)[0]["messages"]
    assert (message["state"], len(hook.requests)) == ("failed", 1)


def test_a_rate_limited_message_waits_as_long_as_it_is_asked_to(project):
    with receiver(statuses=[429], headers={"Retry-After": "600"}) as hook:
        budget(project, emails=[], channels=[channel(project, hook.url, "slack")["id"]])
        send(project, costing(0.5))
        [attempt] = wait_for(lambda: first_message(project)["attempts"])
    due = datetime.fromisoformat(first_message(project)["next_attempt_at"])
    assert due - datetime.fromisoformat(attempt["at"]) == timedelta(minutes=10)


def test_the_test_button_tries_once_and_says_why_it_failed(project):
    with receiver(statuses=[500]) as hook:
        message = try_out(project, channel(project, hook.url))
    assert (message["state"], message["attempts"][0]["error"]) == ("failed", "The receiver answered 500.")


def test_a_failed_message_can_be_sent_again(project):
    with receiver(statuses=[410]) as hook:
        budget(project, emails=[], channels=[channel(project, hook.url)["id"]])
        send(project, costing(0.5))
        [alert] = settled(project, 1)
        assert alert["messages"][0]["state"] == "failed"
        project.api.post(f"alerts/{alert['id']}/retry").raise_for_status()
        assert settled(project, 1)[0]["messages"][0]["state"] == "delivered"


def test_a_deleted_channel_leaves_its_budgets(project):
    with receiver() as hook:
        made = channel(project, hook.url)
        daily = budget(project, channels=[made["id"]])
        project.api.delete(f"channels/{made['id']}").raise_for_status()
    assert get(project, f"budgets/{daily['id']}")["channels"] == []


def test_an_hour_without_the_mail_server_loses_nothing(server, project):
    budget(project)
    server.mail.stop()
    try:
        send(project, costing(0.5))
        tried = len(wait_for(lambda: first_message(project)["attempts"]))
        age_outbox(project, timedelta(hours=1))
        wait_for(lambda: len(first_message(project)["attempts"]) > tried)
    finally:
        server.mail.start()
    message = first_message(project)
    assert message["state"] == "pending"
    age_outbox(project, timedelta())
    settled(project, 1)
    [mail] = server.mail.to(project.owner_email)
    assert message["id"] in mail["message-id"]


def raise_one(project, made):
    with tenant(project.id):
        outbox.raise_alert(Budget.objects.get(pk=made["id"]), Notice("k", "Title", "Text", "/"), may_storm=False)


def test_an_alert_rolls_back_with_its_cause(project):
    made = budget(project)
    with pytest.raises(ZeroDivisionError), tenant(project.id):
        raise_one(project, made)
        raise ZeroDivisionError
    assert alerts(project) == []


def test_with_mail_off_the_alert_is_in_the_app_and_the_log(project, caplog):
    with override_settings(MAIL_ENABLED=False):
        raise_one(project, budget(project))
    assert first_message(project)["state"] == "mail_off"
    assert f"Alert for {project.org}/{project.slug}: 'Title'" in caplog.text


def test_a_storm_becomes_one_digest(server, project):
    budget(project, per_user=True, thresholds=[100])
    for number in range(8):
        send(project, costing(1, user_id=f"u{number}"))
    outbox.send_digests()
    assert [alert["handling"] for alert in settled(project, 8)] == ["sent"] * 3 + ["held"] * 5
    with tenant(project.id):
        Alert.objects.update(created_at=F("created_at") - timedelta(minutes=5))
    outbox.send_digests()
    settled(project, 9)
    mails = server.mail.to(project.owner_email)
    assert [mail["subject"] for mail in mails[3:]] == ["[Wakeline] 5 more alerts from Daily"]
    assert all(f"user u{number}" in mails[3].get_body(["plain"]).get_content() for number in range(3, 8))
