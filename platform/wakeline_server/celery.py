"""Celery, as a way to wake workers. What must not be lost is a row in Postgres that a periodic sweep finds again."""

import os
import ssl
from datetime import timedelta
from typing import Any

from celery import Celery, beat, bootsteps, signals
from django.conf import settings
from django.db import close_old_connections

from operations import health
from wakeline_server.settings.addresses import broker_url

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wakeline_server.settings")
# These outrank the settings below, and would send our tasks to the broker of a Celery project of the user's own.
for variable in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[variable]

# Short tasks that people wait for. The rest have a worker of their own, where they can hold up none of these.
LIVE_TASKS = [
    "ingest.tasks.digest",
    "ingest.tasks.follow_up",
    "ingest.tasks.sweep",
    "alerts.tasks.deliver",
    "alerts.tasks.check_rules",
]

# Celery's Django fix-up would close the connection pool after every task.
app = Celery("wakeline", fixups=[])
app.set_default()
app.conf.update(
    broker_url=broker_url(settings.REDIS_URL),
    # Without this, Celery accepts any certificate.
    broker_use_ssl=settings.REDIS_URL.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    # The sweeps redo lost work sooner than a visibility timeout would, so unacknowledged messages aren't tracked.
    broker_transport_options={
        **settings.REDIS_TIMEOUTS,
        "ack_emulation": False,
        "global_keyprefix": "wakeline:",
        "max_retries": 0,
    },
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    # A sender tries once more on a fresh connection, then leaves the work to a sweep.
    task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
    task_routes={name: {"queue": "live"} for name in LIVE_TASKS},
    task_default_queue="slow",
    # Celery has no limit by default, so a task that hung would keep its process for ever. The longest honest one is
    # an erasure that reads a full inbox.
    task_time_limit=600,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_disable_rate_limits=True,
    # It concerns only tasks acknowledged late, but Celery warns at every disconnection unless it is on.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_prefetch_count_reduction=False,
    worker_redirect_stdouts=False,
    worker_proc_alive_timeout=30,
    beat_max_loop_interval=health.HEARTBEAT_EVERY_S,
)
app.autodiscover_tasks(lambda: [name for name in settings.INSTALLED_APPS if not name.startswith("django.")])


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.task_postrun.connect
def return_connection(task: Any, **_: Any) -> None:
    if not task.request.is_eager:
        close_old_connections()


class Heartbeat(bootsteps.StartStopStep):
    """Beats from the worker's consumer, so that a queue of long tasks doesn't look like a death."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer: Any = None

    def start(self, parent: Any) -> None:
        [queue] = parent.app.amqp.queues.consume_from
        role = health.WORKERS[queue]
        health.beat(role)
        self.timer = parent.timer.call_repeatedly(health.HEARTBEAT_EVERY_S, health.beat, (role,))

    def stop(self, parent: Any) -> None:
        if self.timer:
            self.timer.cancel()


app.steps["consumer"].add(Heartbeat)


class Scheduler(beat.Scheduler):
    """Runs each task declared with `every_s`. It keeps no file, so it can start on any host."""

    def setup_schedule(self) -> None:
        for name, task in self.app.tasks.items():
            if every_s := getattr(task, "every_s", None):
                self.add(
                    name=name,
                    task=name,
                    schedule=every_s,
                    # Due at once, or a server that restarts often would never run its rare tasks.
                    last_run_at=self.app.now() - timedelta(seconds=every_s),
                    # Ticks that piled up while no worker ran are dropped: the next one does the same work.
                    options={"expires": max(2 * every_s, 30)},
                )

    def tick(self, *args: Any, **kwargs: Any) -> Any:
        # While Redis is away there is nobody to send a task to.
        return super().tick(*args, **kwargs) if health.beat("scheduler") else health.HEARTBEAT_EVERY_S
