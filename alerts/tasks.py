from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from alerts.budgets import actions
from alerts.delivery import courier, outbox
from alerts.models import Alert, Reported, StopOrder
from alerts.rules import checking, incidents
from tenants.db import maintenance

HISTORY_KEPT = timedelta(days=90)
# The audit log and the stopped run's own message keep who gave the order.
STOP_ORDER_KEPT = timedelta(days=7)


@shared_task(every_s=3)
def deliver() -> None:
    courier.wake()


@shared_task(every_s=2)
def check_rules() -> None:
    checking.check_due()


@shared_task(every_s=60)
def review() -> None:
    outbox.send_digests()
    actions.warn_of_overruns()


@shared_task(every_s=3600)
def tidy() -> None:
    actions.forget_closed_periods()
    now = timezone.now()
    with maintenance():
        Alert.objects.filter(created_at__lt=now - HISTORY_KEPT).delete()
        StopOrder.objects.filter(created_at__lt=now - STOP_ORDER_KEPT).delete()
        Reported.objects.filter(rule__kind="run_cost", created_at__lt=now - incidents.NEWS_FOR).delete()
