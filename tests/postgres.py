"""A throwaway PostgreSQL, on a socket in a temporary folder.

The fixtures `postgres` and `database_url` share one among all the tests of a run. To restart one, or to
measure on it, start another with `own_postgres()`.

With TEST_STORE=postgresql, the servers that tests start keep their stores in it and not in SQLite.
"""

import fcntl
import os
import pwd
import secrets
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

EVERYWHERE = os.environ.get("TEST_STORE") == "postgresql"
_SHARED = "TEST_POSTGRES_FOLDER"
_TIMEOUT = 60
# Its input ends if this process is killed, and it then clears up instead.
_WATCH = 'read _; kill -QUIT "$(head -n 1 "$0/data/postmaster.pid")"; sleep 2; rm -rf "$0"'


class Postgres:
    def __init__(self, folder, durable=False):
        self.folder = folder
        self._durable = durable

    @property
    def pid(self):
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name="postgres"):
        return f"postgresql://sessionwire@/{name}?host={quote(str(self.folder))}"

    def connect(self, name="postgres"):
        import psycopg

        return psycopg.connect(self.url(name), autocommit=True)

    def database(self, options=""):
        """The URL of a new and empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def start(self):
        programs, data = find_postgres(), self.folder / "data"
        if not data.exists():
            if os.geteuid() == 0:
                shutil.chown(self.folder, "nobody")
            flags = ["--auth=trust", "--username=sessionwire", "--encoding=UTF8", "--no-locale", "--no-sync"]
            self._run(programs / "initdb", *flags, data)
            settings = f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'\n"
            with (data / "postgresql.conf").open("a") as file:
                file.write(f"{settings}max_connections = 200\nfsync = {self._durable}\n")
        self._run(programs / "pg_ctl", "start", "--wait", "-D", data, "-l", self.folder / "log")

    def stop(self, crash=False):
        """With `crash`, it has to recover from its log at the next start."""
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(self.pid, signal.SIGQUIT if crash else signal.SIGINT)
            deadline = time.monotonic() + _TIMEOUT
            while self.running():
                assert time.monotonic() < deadline
                time.sleep(0.01)

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def running(self):
        return (self.folder / "data" / "postmaster.pid").exists()

    def _run(self, *command):
        nobody = pwd.getpwnam("nobody") if os.geteuid() == 0 else None  # it refuses to run as root
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if nobody else {}
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, **user)
        log = self.folder / "log"
        assert done.returncode == 0, f"{done.stdout}{done.stderr}{log.read_text() if log.exists() else ''}"


@contextmanager
def _unstarted(durable=False):
    """In memory if there is room, since each database is hundreds of files."""
    roomy = not durable and os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**32
    folder = Path(tempfile.mkdtemp(prefix="sessionwire-pg-", dir="/dev/shm" if roomy else None))
    postgres, quiet = Postgres(folder, durable), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = ["sh", "-c", _WATCH, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **quiet) as watcher:
        try:
            yield postgres
        finally:
            postgres.stop(crash=True)
            watcher.kill()
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def own_postgres(durable=False):
    """Unless it is `durable`, it does not wait for the disk."""
    with _unstarted(durable) as postgres:
        postgres.start()
        yield postgres


def reserve_shared():
    """Choose the shared one's folder, for pytest's workers to inherit. Returns what clears it away."""
    reserved = ExitStack()
    folder = reserved.enter_context(_unstarted()).folder
    os.environ[_SHARED] = str(folder)
    if EVERYWHERE:
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
    return reserved.close


def shared_postgres():
    """Started by whoever needs it first."""
    postgres = Postgres(Path(os.environ[_SHARED]))
    with _locked(postgres.folder / "starting"):
        if not postgres.running():
            postgres.start()
    return postgres


@cache
def store_in(folder):
    """What a test's server is given as `--store`. The same folder has the same store."""
    return shared_postgres().database() if EVERYWHERE else folder / "journal.db"


def connect(store):
    """A plain connection to what `Settings.store` holds, which closes after `with`."""
    if isinstance(store, Path):
        return closing(sqlite3.connect(store))
    import psycopg

    return psycopg.connect(store.get_secret_value(), autocommit=True)


@cache
def find_postgres():
    """The folder of its programs. Root on Debian installs them; others skip the test, or fail it in CI."""
    with _locked(Path(tempfile.gettempdir(), f"sessionwire-postgresql-{os.geteuid()}.lock")):
        if not _installed() and os.geteuid() == 0 and shutil.which("apt-get"):
            _install()
        if programs := _installed():
            return programs
    import pytest

    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop("this test needs PostgreSQL: install its server, and put `initdb` on PATH")


def _installed():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(each).resolve().parent for each in found if each), None)


def _install():
    """Told beforehand to make no cluster, Debian's package has no service to start."""
    settings = Path("/etc/postgresql-common/createcluster.d/sessionwire-tests.conf")
    apt = ["apt-get", "--quiet", "-o", "DPkg::Lock::Timeout=300"]
    options = {"env": {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}, "timeout": 900}
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("create_main_cluster = false\n")
    try:
        subprocess.run([*apt, "update"], **options)
        subprocess.run([*apt, "install", "--yes", "--no-install-recommends", "postgresql"], **options)
    finally:
        settings.unlink()


@contextmanager
def _locked(path):
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
