"""Starting and stopping the default Postgres. It runs for as long as any flightlog command uses it."""

import fcntl
import json
import os
import pwd
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from receiver.embedded.programs import program
from receiver.run import Problem

USUAL_PORT = 8432
CONFIGURATION = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
jit = off
random_page_cost = 1.1
wal_compression = lz4
max_wal_size = 2GB
log_checkpoints = off
# An error's details can quote a run, and erasure does not reach the server's log.
log_error_verbosity = terse
log_min_error_statement = panic
"""


class Postgres:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "postgres"
        self.log = home / "postgres.log"
        self._logins = home / "postgres.json"

    def url(self, user: str = "flightlog") -> str:
        logins = json.loads(self._logins.read_text())
        return f"postgresql://{user}:{logins[user]}@127.0.0.1:{logins['port']}/flightlog"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Start the server if need be. The last process to leave stops it."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        owner = os.getpid()
        with (self.home / "users.lock").open("w") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            try:
                self.start()
                yield
            finally:
                if os.getpid() == owner:  # forked web workers unwind through here too
                    with self._alone(), suppress(BlockingIOError):
                        fcntl.flock(users, fcntl.LOCK_UN)
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        if self.pid():
                            self._run(self.data, "pg_ctl", "stop", "--mode=fast")

    def start(self) -> None:
        with self._alone():
            if not self.data.exists():
                self._create()
            deadline = time.monotonic() + 30
            while not self.pid():
                try:
                    self._launch()
                except Problem as problem:
                    # After kill -9 the old server's children take a moment to let go of its memory. Or
                    # another program has just taken the port.
                    if " in use" not in str(problem) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)
            while self.pid() and self._pid_file()[7:8] != ["ready"] and time.monotonic() < deadline + 600:
                time.sleep(0.02)

    def pid(self) -> int | None:
        """The running server's process. Its file may be stale, and its number someone else's by now."""
        with suppress(OSError, IndexError, ValueError):
            pid = self._pid_file()[0]
            if sys.platform != "linux":
                os.kill(int(pid), 0)
                return int(pid)
            if Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[0].endswith(b"/postgres"):
                return int(pid)
        return None

    def _pid_file(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [line.strip() for line in (self.data / "postmaster.pid").read_text().splitlines()]
        return []

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (self.home / "start.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _create(self) -> None:
        """Build the data folder under another name, so that one that exists is always whole."""
        draft = self.home / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if account := _account():
            os.chown(draft, account["user"], account["group"])
        # Postgres's own locale folds case faster than the system's, which pg_trgm still asks what a letter is.
        system = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
        locale = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8", f"--locale={system}"]
        self._run(draft, "initdb", "--username=postgres", "--encoding=UTF8", *locale)
        (draft / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(CONFIGURATION)
        passwords = {"postgres": secrets.token_hex(20), "flightlog": secrets.token_hex(20)}
        statements = (
            f"ALTER ROLE postgres PASSWORD '{passwords['postgres']}'\n"
            f"CREATE ROLE flightlog LOGIN CREATEROLE PASSWORD '{passwords['flightlog']}'\n"
            "CREATE DATABASE flightlog OWNER flightlog\n"
        )
        self._run(draft, "postgres", "--single", "-c", "exit_on_error=on", "postgres", text=statements)
        self._save({**passwords, "port": USUAL_PORT})
        draft.rename(self.data)

    def _launch(self) -> None:
        logins = json.loads(self._logins.read_text())
        lines, port = self._pid_file(), _free_port(logins["port"])
        if lines and port != logins["port"]:
            time.sleep(1)  # a killed server may still hold its port, and a running `serve` knows no other
            port = _free_port(logins["port"])
        if port != logins["port"]:
            self._save({**logins, "port": port})
        if lines:
            # Postgres takes any live process with the old number, even a zombie, for a running server. No
            # process has this number, and the rest of the file still lets it see the old server's children.
            (self.data / "postmaster.pid").write_text("\n".join([str(2**31 - 1), *lines[1:]]) + "\n")
        self._run(self.data, "pg_ctl", "start", "--timeout=600", f"--options=-p {port}")

    def _save(self, logins: dict[str, Any]) -> None:
        draft = self._logins.with_suffix(".draft")
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(logins, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._logins)

    def _run(self, data: Path, name: str, *arguments: str, text: str = "") -> None:
        account = _account()
        # The unprivileged user may be unable to walk down to the data folder, but it can start inside it.
        folder = "/proc/self/cwd" if account else str(data)
        with self.log.open("a+", errors="replace") as log:
            start = log.tell()
            done = subprocess.run(
                [program(name), *arguments],
                cwd=data,
                env={"PGDATA": folder, "PATH": os.defpath, "LC_ALL": "C"},
                input=text.encode(),
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for us, and we stop Postgres last
                **account,
            )
            if done.returncode:
                log.seek(start)
                raise Problem(f"The built-in Postgres failed in {name}:\n{log.read()[-1500:]}")


def _account() -> dict[str, Any]:
    """Who Postgres runs as, where that cannot be us: it refuses root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_port(wanted: int) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", wanted))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])
