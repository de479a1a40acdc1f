"""The embedded Postgres: a private cluster in the data directory, reached only through a Unix socket."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psycopg

from wakeline_server.errors import SetupError
from wakeline_server.local import programs
from wakeline_server.local.directory import socket_dir
from wakeline_server.local.supervisor import Child, Supervisor, end_with_parent

# Durability keeps its defaults: fsync, synchronous commit and full page writes are on.
TUNING = {
    "listen_addresses": "",
    "timezone": "UTC",
    "log_timezone": "UTC",
    # Compiling takes longer than any of our queries runs.
    "jit": "off",
    "shared_buffers": "192MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "128MB",
    "random_page_cost": "1.1",
    # Rare checkpoints mean fewer full page images in the log.
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "wal_compression": "lz4",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "default_toast_compression": "lz4",
    # The inbox and the rollups turn over constantly, and stay small only if they are vacuumed often.
    "autovacuum_naptime": "5s",
    "autovacuum_vacuum_scale_factor": "0.05",
    "autovacuum_vacuum_cost_limit": "2000",
    # A container's /dev/shm is often only 64 MB.
    "dynamic_shared_memory_type": "mmap",
    # A failed statement and its details may hold a prompt.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# Postgres calls this a fast shutdown: it ends sessions instead of waiting for them.
STOP_SIGNAL = signal.SIGINT


def url(sockets: Path, user: str = "wakeline", database: str = "wakeline") -> str:
    return f"postgresql://{user}@/{database}?host={sockets}/postgres&port=5432"


class Postgres:
    variable = "WAKELINE_DATABASE_URL"

    def __init__(self, data_dir: Path) -> None:
        self.home = data_dir / "postgres"
        self.log = data_dir / "postgres.log"
        self.sockets = socket_dir(data_dir)
        self.url = url(self.sockets)
        self.child = Child("postgres", self._serve, STOP_SIGNAL, stop_within_s=60, is_service=True)
        # Postgres refuses to run as root.
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def bin_dir(self) -> Path:
        return programs.bin_dir(programs.POSTGRES)

    def start(self, supervisor: Supervisor) -> None:
        for directory in (self.home, self.sockets / "postgres"):
            directory.mkdir(mode=0o700, exist_ok=True)
            self._hand_over(directory)
        if self.account:
            self.sockets.chmod(0o711)
        self.log.touch(0o600)
        if not (self.home / "data").exists():
            supervisor.run_once("initdb", self._create_cluster)
        supervisor.start(self.child)

    def wait_until_ready(self) -> None:
        """Recovery after a crash takes as long as it takes, so this gives up only when Postgres does."""
        while self.child.process and self.child.process.is_alive():
            try:
                connection = psycopg.connect(url(self.sockets, "postgres", "postgres"), autocommit=True)
            except psycopg.OperationalError:
                time.sleep(0.02)
                continue
            with connection:
                # No superuser, because one would bypass row security.
                if not connection.execute("SELECT FROM pg_roles WHERE rolname = 'wakeline'").rowcount:
                    connection.execute("CREATE ROLE wakeline LOGIN")
                if not connection.execute("SELECT FROM pg_database WHERE datname = 'wakeline'").rowcount:
                    connection.execute("CREATE DATABASE wakeline OWNER wakeline")
            return
        raise SetupError(f"Postgres did not start:\n{self.log.read_text(errors='replace')[-1000:]}")

    def _hand_over(self, directory: Path) -> None:
        if self.account and directory.stat().st_uid != self.account.pw_uid:
            for path in (*directory.rglob("*"), directory):
                os.lchown(path, self.account.pw_uid, self.account.pw_gid)

    def _enter(self) -> Path:
        """Turns this child into Postgres's user, and gives a path by which that user reaches the cluster."""
        home, bin_dir = self.home, self.bin_dir()
        if self.account:
            if sys.platform == "linux":
                # An open directory can be entered even when those above it, such as /root, can't.
                descriptor = os.open(home, os.O_RDONLY)
                os.set_inheritable(descriptor, True)
                home = Path(f"/proc/self/fd/{descriptor}")
            os.setgroups([])
            os.setgid(self.account.pw_gid)
            os.setuid(self.account.pw_uid)
            end_with_parent(STOP_SIGNAL)
        os.chdir("/")
        if not os.access(bin_dir / "postgres", os.X_OK):
            raise SetupError(f"Postgres's user can't run programs in {bin_dir}. Set another WAKELINE_CACHE_DIR.")
        return home

    def _create_cluster(self) -> None:
        # It gets its name only once it is whole, so that an interrupted first start leaves nothing half made.
        shutil.rmtree(self.home / "draft", ignore_errors=True)
        program = str(self.bin_dir() / "initdb")
        home = self._enter()
        options = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        command = [program, f"--pgdata={home}/draft", "--username=postgres", *options]
        result = subprocess.run(command, capture_output=True, text=True, env={}, close_fds=False)
        if result.returncode:
            raise SetupError(f"Could not create a database in {self.home}:\n{result.stderr}")
        (home / "draft").rename(home / "data")

    def _serve(self) -> None:
        program = str(self.bin_dir() / "postgres")
        user = pwd.getpwuid(os.geteuid()).pw_name
        os.dup2(os.open(self.log, os.O_WRONLY | os.O_APPEND), 2)
        data = self._enter() / "data"
        (data / "pg_hba.conf").write_text("local all all peer map=operator\n")
        (data / "pg_ident.conf").write_text(f'operator "{user}" all\n')
        # Given to Postgres as a file, so that ALTER SYSTEM can still override it.
        tuning = {**TUNING, "unix_socket_directories": self.sockets / "postgres"}
        (data / "postgresql.conf").write_text("".join(f"{name} = '{value}'\n" for name, value in tuning.items()))
        # We hold the directory, so these are stale; Postgres would believe them if their process id were reused.
        for stale in (data / "postmaster.pid", self.sockets / "postgres/.s.PGSQL.5432.lock"):
            stale.unlink(missing_ok=True)
        os.execve(program, [program, "-D", str(data)], {"LC_ALL": "C"})
