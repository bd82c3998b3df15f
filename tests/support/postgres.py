"""A PostgreSQL server of our own, on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PASSWORD = "hunter2-pw"


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH, or None."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def url(port, password=PASSWORD, user="owner"):
    return f"postgresql://{user}:{password}@127.0.0.1:{port}/postgres"


@contextmanager
def server():
    """Its port."""
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        login = ["--username=owner", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--no-sync", "--encoding=UTF8", "--locale=C")
        port = free_port()
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "--wait", "--log=log", "-o", settings, "start")
        try:
            yield port
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
