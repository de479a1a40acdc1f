"""The server's roles. Each runs in the calling process until it is told to stop."""

import gc
import logging
import os
import socket
import warnings
from importlib import import_module
from ipaddress import ip_address

import psutil

from wakeline_server import environment
from wakeline_server.errors import SetupError

# Time for requests in flight to finish. Open sockets are closed at once and reconnect.
GRACEFUL_STOP_S = 5
# Clients only listen on sockets, so what they send is small.
MAX_SOCKET_FRAME_BYTES = 64 * 1024
# Above the 60 s after which load balancers drop an idle connection, so that they never reuse one we just closed.
KEEP_ALIVE_S = 75
# A batch makes many objects and few cycles. By default the collector would walk each batch again and again.
YOUNG_OBJECTS = 50_000


def set_up_django() -> None:
    import django

    # Not a default: the shell may be set up for a Django project of the user's own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeline_server.settings"
    django.setup()
    logging.captureWarnings(True)


def load() -> None:
    """Imports the whole server, opening no connection, so that forked processes share it."""
    gc.disable()
    set_up_django()
    for module in ("wakeline_server.asgi", "celery.apps.worker", "celery.worker.consumer", "kombu.transport.redis"):
        import_module(module)
    import_module("wakeline_server.celery").app.loader.import_default_modules()
    # A collection writes to every object it visits, which would copy the shared pages into each process.
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()


def listen(host: str, port: int) -> socket.socket:
    """Also notes the names by which the socket is reached, for the settings that are loaded next."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such host"
        raise SetupError(f"Can't listen on {host} port {port}: {cause}. Choose another --host or --port.") from None
    names = [f"[{host}]" if ":" in host else host]
    if ip_address(listener.getsockname()[0]).is_unspecified:
        interfaces = [address for each in psutil.net_if_addrs().values() for address in each]
        names = ["localhost", "0.0.0.0", socket.gethostname()]
        names += [each.address for each in interfaces if each.family == socket.AF_INET]
        names += [f"[{each.address}]" for each in interfaces if each.family == socket.AF_INET6]
    os.environ["WAKELINE_OWN_HOSTS"] = " ".join(names)
    os.environ["WAKELINE_OWN_URL"] = f"http://{names[0]}:{listener.getsockname()[1]}"
    return listener


def web(listener: socket.socket) -> None:
    import uvicorn

    from wakeline_server.asgi import application

    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=environment.listed("TRUSTED_PROXIES") or ["127.0.0.1", "::1"],
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=GRACEFUL_STOP_S,
        ws_max_size=MAX_SOCKET_FRAME_BYTES,
        ws_per_message_deflate=False,  # frames hold ids, and would be compressed once for each socket
    )
    uvicorn.Server(config).run([listener])


def worker(queue: str, processes: int) -> None:
    from wakeline_server.celery import app

    # Celery's warning about root concerns pickled messages, and these are JSON.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # It also prints notices of its own there, outside the log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    instance = app.Worker(
        hostname=f"{queue}@{socket.gethostname()}",
        queues=[queue],
        concurrency=processes,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    instance.start()
    raise SystemExit(instance.exitcode)


def scheduler() -> None:
    from wakeline_server.celery import app

    app.Beat(scheduler="wakeline_server.celery:Scheduler", quiet=True).run()
