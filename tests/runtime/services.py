"""What an operator would bring: Postgres 15 with passwords, PgBouncer, Redis on a port, and nginx."""

import grp
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import psycopg

from tests.support import free_port, wait_for
from tests.support.server import ROOT
from wakeline_server.local import programs

# Postgres and PgBouncer refuse to run as root.
UNPRIVILEGED = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
MANUAL = ROOT / "docs/operate.md"


def hand_over(folder):
    if UNPRIVILEGED:
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, "nobody")


@contextmanager
def serving(command, port, folder, stop=signal.SIGTERM, **options):
    log = folder / f"{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)

    def listening():
        if process.poll() is not None:
            raise RuntimeError(log.read_text())
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening)
        yield
    finally:
        process.send_signal(stop)
        process.wait(60)


@contextmanager
def postgres_15(folder):
    """Gives the port. The superuser is postgres; `app` is an ordinary role. Each one's password is "secret"."""
    bin_dir, port = programs.bin_dir("postgresql 15.*"), free_port()
    (folder / "password").write_text("secret")
    hand_over(folder)
    options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
    initdb = [bin_dir / "initdb", "--no-sync", *options, "cluster"]
    subprocess.run(initdb, cwd=folder, check=True, stdout=subprocess.DEVNULL, **UNPRIVILEGED)
    settings = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-c", "timezone=Asia/Tokyo"]
    with serving([bin_dir / "postgres", "-D", "cluster", *settings], port, folder, signal.SIGINT, **UNPRIVILEGED):

        def create_role():
            with suppress(psycopg.OperationalError):
                return administer(port, "CREATE ROLE app LOGIN PASSWORD 'secret'") is None

        wait_for(create_role)
        yield port


def database_url(port, database, user="app"):
    return f"postgresql://{user}:secret@127.0.0.1:{port}/{database}"


def administer(port, statement, database="postgres"):
    with psycopg.connect(database_url(port, database, "postgres"), autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def pgbouncer(folder, postgres_port):
    port = free_port()
    (folder / "users.txt").write_text('"app" "secret"\n"postgres" "secret"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres_port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\n"
        # Few connections, taken in turn, so that anything left on a session reaches another client.
        "default_pool_size = 4\nserver_round_robin = 1\n"
    )
    hand_over(folder)
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "Install PgBouncer, or run scripts/test"
    with serving([program, "pgbouncer.ini"], port, folder, signal.SIGKILL, **UNPRIVILEGED):
        yield port


@contextmanager
def redis(folder):
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", "p@ss", "--save", ""]
    with serving([programs.bin_dir(programs.VALKEY) / "valkey-server", *options], port, folder):
        yield f"redis://:p%40ss@127.0.0.1:{port}"


@contextmanager
def nginx(folder, port, web_port):
    """Runs the manual's own configuration, with a certificate for localhost. Gives the certificate's path."""
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "wakeline.key"]
    openssl = programs.bin_dir("nginx") / "openssl"
    subprocess.run([openssl, "req", "-x509", *key, *subject, "-out", "wakeline.crt"], cwd=folder, check=True)
    [server] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{web_port}")
    buffers = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"user nobody {grp.getgrgid(os.getegid()).gr_name};"
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        f"http {{ access_log off; {buffers} {server.replace('/etc/ssl/', '')} }}"
    )
    command = [programs.bin_dir("nginx") / "nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with serving(command, port, folder):
        yield folder / "wakeline.crt"
