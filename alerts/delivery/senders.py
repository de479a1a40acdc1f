"""Puts an alert into the form of an email, a Slack message or a signed webhook, and sends it."""

import base64
import hmac
import re
import smtplib
import time
from html import escape
from urllib.parse import urlsplit

import msgspec
from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string

from alerts.delivery import guard
from alerts.delivery.errors import DeliveryError
from alerts.delivery.notices import Notice
from alerts.models import SECRET_PREFIX, Channel, Message

# Slack refuses a longer section.
MAX_SLACK_TEXT = 3000
# Slack's answers to a bad message, a forbidden one and a webhook that was removed. Trying again changes none.
SLACK_REFUSALS = (400, 403, 404)


def send(message: Message) -> None:
    notice = message.alert.read()
    if message.kind == "email":
        _send_email(message, notice)
    elif message.channel is None:
        raise DeliveryError("The channel was deleted.", retry=False)
    elif message.kind == "slack":
        _post(message.channel, _slack_body(notice), {})
    else:
        _send_webhook(message, message.channel, notice)


def _send_email(message: Message, notice: Notice) -> None:
    if not settings.MAIL_ENABLED:  # turned off since the message was queued
        raise DeliveryError("This worker has no mail server. Set WAKELINE_EMAIL_URL.", retry=True)
    context = {"notice": notice, "base_url": settings.BASE_URL}
    mail = EmailMultiAlternatives(
        subject=" ".join(f"[Wakeline] {notice.title}".split()),
        body=render_to_string("alerts/email.txt", context),
        to=[message.recipient],
        headers={
            "Message-ID": f"<{message.id.hex}@{urlsplit(settings.BASE_URL).hostname}>",
            "Auto-Submitted": "auto-generated",
        },
    )
    mail.attach_alternative(render_to_string("alerts/email.html", context), "text/html")
    try:
        mail.send()
    except smtplib.SMTPRecipientsRefused as error:
        [(code, text)] = error.recipients.values()
        reason = f"The mail server refused the address: {code} {text.decode(errors='replace')}"
        raise DeliveryError(reason, retry=code < 500) from error
    except OSError as error:  # SMTP errors too. A refused login or sender is the operator's to mend, so keep trying.
        raise DeliveryError(f"The mail server did not take the message: {error}", retry=True) from error


def _slack_body(notice: Notice) -> bytes:
    # Plain text blocks keep a name such as "<!channel>" from becoming a mention, and ":id:" stays no emoji.
    lists = ["\n".join([part.heading, *(f"• {row.label}: {row.value}" for row in part.rows)]) for part in notice.lists]
    said = [notice.title, notice.text, *lists]
    texts = [{"type": "plain_text", "text": text[:MAX_SLACK_TEXT], "emoji": False} for text in said]
    link = {"type": "mrkdwn", "text": f"<{escape(settings.BASE_URL + notice.path, quote=False)}|Open in Wakeline>"}
    blocks = [{"type": "section", "text": text} for text in [*texts, link]]
    return msgspec.json.encode({"text": escape(notice.title, quote=False), "mrkdwn": False, "blocks": blocks})


def _send_webhook(message: Message, channel: Channel, notice: Notice) -> None:
    """Signs as the Standard Webhooks specification says, so that its libraries can verify the request."""
    body = msgspec.json.encode(
        {
            "id": message.id.hex,
            "type": notice.kind,
            "timestamp": message.alert.created_at,
            "title": notice.title,
            "text": notice.text,
            "url": settings.BASE_URL + notice.path,
            "data": notice.data,
        }
    )
    sent_at = str(int(time.time()))
    key = base64.b64decode(channel.secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message.id.hex}.{sent_at}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": message.id.hex, "webhook-timestamp": sent_at, "webhook-signature": f"v1,{signature}"}
    _post(channel, body, headers)


def _post(channel: Channel, body: bytes, headers: dict[str, str]) -> None:
    reply = guard.post(channel.url, body, headers)
    status = reply.status_code
    if 300 <= status < 400:
        raise DeliveryError(f"The receiver redirected ({status}). Give the final URL instead.", retry=False)
    if status == 410:
        raise DeliveryError("The receiver says that this URL is gone for good (410).", retry=False)
    if channel.kind == "slack" and status in SLACK_REFUSALS:
        raise DeliveryError(f"Slack refused the message ({status}). Check the webhook and its channel.", retry=False)
    if status >= 400:
        wait = re.fullmatch("[0-9]{1,9}", reply.headers.get("retry-after", ""))
        raise DeliveryError(f"The receiver answered {status}.", retry=True, wait_s=int(wait[0]) if wait else 0)
