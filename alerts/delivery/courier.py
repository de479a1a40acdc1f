"""Empties the outbox. A message is marked only after its attempt, so a crash can repeat it but never lose it."""

import logging
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from alerts.delivery import outbox
from alerts.delivery.errors import DeliveryError
from alerts.models import Message
from tenants.db import maintenance
from traces.text import excerpt
lazy from alerts.delivery import senders  # brings in httpx, which an idle worker can do without

log = logging.getLogger(__name__)

THREADS = 16
# Renewed while an attempt lasts. If the sender dies, its messages are due again after this long.
LEASE = timedelta(seconds=20)
MIN_PAUSE, MAX_PAUSE = timedelta(seconds=2), timedelta(minutes=15)
# Outlasts a weekend's outage.
GIVE_UP_AFTER = timedelta(days=3)

# Sending happens beside the worker's tasks, so a dead receiver holds up no digest and a long job holds up no mail.
_courier = ThreadPoolExecutor(1)


def wake() -> None:
    _courier.submit(_deliver)


def _deliver() -> None:
    flying: dict[Future[DeliveryError | None], Message] = {}
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            while True:
                flying |= {pool.submit(_attempt, message): message for message in _claim(list(flying.values()))}
                if not flying:
                    return
                for landed in wait(flying, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    _settle(flying.pop(landed), landed.result())
    except Exception:
        log.exception("Could not work through the outbox")
    finally:
        connection.close()


def _claim(flying: list[Message]) -> list[Message]:
    now, held = timezone.now(), [message.id for message in flying]
    with maintenance():
        due = Message.objects.filter(state="pending", due_at__lte=now).exclude(id__in=held)
        # First attempts go first, so that one tenant's retries don't delay another's news.
        due = due.alias(fresh=Q(attempts=[])).order_by("-fresh", "due_at").select_related("alert", "channel")
        claimed: list[Message] = list(due.select_for_update(skip_locked=True, of=["self"])[: THREADS - len(held)])
        Message.objects.filter(id__in=held + [message.id for message in claimed]).update(due_at=now + LEASE)
    return claimed


def _attempt(message: Message) -> DeliveryError | None:
    try:
        senders.send(message)
    except DeliveryError as error:
        return error
    except Exception:
        log.exception("Could not send message %s", message.id)
        return DeliveryError("An unexpected error; the server's log has the details.", retry=True)
    return None


def _settle(message: Message, error: DeliveryError | None) -> None:
    now = timezone.now()
    age = now - message.queued_at
    if error is None:
        state = "delivered"
    elif error.retry and age < GIVE_UP_AFTER and message.alert.notice["kind"] != "test":
        state = "pending"
    else:
        state = "failed"
        log.warning("Gave up on message %s: %s", message.id, error)
    attempt = {"at": now.isoformat(), "error": error and excerpt(str(error), 500)}
    asked = timedelta(seconds=error.wait_s if error else 0)
    # Pausing for a quarter of the outage so far backs off exponentially, and keeps the extra delay in proportion.
    due_at = now + min(max(age / 4, MIN_PAUSE, asked), MAX_PAUSE)
    with maintenance():
        Message.objects.filter(id=message.id).update(state=state, due_at=due_at, attempts=[*message.attempts, attempt])
        outbox.announce(message.alert)
