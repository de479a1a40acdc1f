"""What Wakeline relies on in psycopg's pool and in Celery."""

from concurrent.futures import ThreadPoolExecutor

from psycopg_pool import ConnectionPool

from tests.runtime import services
from tests.support import wait_for
from wakeline_server.celery import LIVE_TASKS, app
from wakeline_server.settings import addresses


def test_a_waiting_request_is_served_when_the_database_returns_after_the_pool_gave_up(postgres_port, caplog):
    url = services.database_url(postgres_port, "late")
    options = addresses.database(url, 2)["OPTIONS"]["pool"] | {"timeout": 60}
    with ThreadPoolExecutor() as threads, ConnectionPool(url, **options) as pool:
        request = threads.submit(pool.getconn)
        wait_for(lambda: caplog.text.count("reconnection attempt") >= 2)  # the pool's own try, and the request's
        services.administer(postgres_port, "CREATE DATABASE late OWNER app")
        with request.result() as connection:
            assert connection.info.dbname == "late"


def test_live_tasks_exist_and_every_task_has_a_worker_and_a_time_limit():
    app.loader.import_default_modules()
    tasks = {name: task for name, task in app.tasks.items() if not name.startswith("celery.")}
    queues = {name: app.amqp.router.route({}, name)["queue"].name for name in tasks}
    assert queues == dict.fromkeys(tasks, "slow") | dict.fromkeys(LIVE_TASKS, "live")
    assert all(task.time_limit or app.conf.task_time_limit for task in tasks.values())
