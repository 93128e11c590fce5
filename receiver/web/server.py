"""gunicorn, with the jobs' process kept running beside its workers."""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gevent
from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from receiver import logs

DRAIN_SECONDS = 5


def serve(app: Flask, bind: str, ready: Callable[[], None]) -> None:
    """Calls `ready` once it listens, and leaves by SystemExit."""
    options = {
        "bind": bind,
        "workers": int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, 4)),
        "worker_class": "gevent",  # a stalled upload then costs a socket, and not a worker
        "preload_app": True,
        "timeout": 120,
        "keepalive": 6,  # just past what most clients wait, and short, as an idle connection delays a stop
        "graceful_timeout": 20,
        # No header is taken on trust, so no sender's address need be parsed. The pages read X-Forwarded-Proto.
        "secure_scheme_headers": {},
        "forwarder_headers": "",
        "forwarded_allow_ips": "*",
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda _: ready(),
        # Until a worker has its own handlers it has ours, which would swallow the signal to stop.
        "post_fork": lambda _arbiter, _worker: signal.signal(signal.SIGTERM, signal.SIG_DFL),
        "post_request": _drain,
    }
    supervisor = _Supervisor(_Application(app, options))
    logs.configure()
    gevent.config.track_greenlet_tree = False
    gc.freeze()  # or each worker's collector would copy the pages that they share
    gc.set_threshold(20_000)  # a request makes thousands of objects, and frees nearly all without its help
    supervisor.run()


def _drain(_worker: object, _request: object, environ: dict[str, Any], response: Any) -> None:
    """Closing on an unread body resets the connection, and the sender never sees why it was refused."""
    if response is not None and (response.status_code or 0) >= 400:
        with suppress(OSError), gevent.Timeout(DRAIN_SECONDS, False):
            while environ["wsgi.input"].read(1 << 16):
                gevent.sleep(0)


class _Application(BaseApplication):
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self.app, self.options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)
        # A request reads some thirty settings, each by a slow lookup unless it is a plain attribute.
        vars(self.cfg).update({name: setting.get() for name, setting in self.cfg.settings.items()})

    def load(self) -> Any:
        return self.app


class _Supervisor(Arbiter):
    jobs: "subprocess.Popen[bytes] | None" = None

    def manage_workers(self) -> None:
        super().manage_workers()
        if self.jobs is None or self.jobs.poll() is not None:
            environment = {**os.environ, "FLIGHTLOG_SERVE_PID": str(os.getpid())}
            self.jobs = subprocess.Popen([sys.executable, "-P", "-m", "receiver.jobs"], env=environment)

    def stop(self, graceful: bool = True) -> None:
        super().stop(graceful)
        if self.jobs:  # last, so that it seals what the workers stored
            self.jobs.terminate()
            try:
                self.jobs.wait(15)
            except subprocess.TimeoutExpired:
                self.jobs.kill()
