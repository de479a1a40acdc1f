from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail


@shared_task(autoretry_for=(OSError,), retry_backoff=5, max_retries=5)
def send_account_mail(subject: str, body: str, to: str) -> None:
    send_mail(subject, body, None, [to])


@shared_task(every_s=3600)
def clear_expired_sessions() -> None:
    SessionStore.clear_expired()
