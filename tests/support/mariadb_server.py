"""A MariaDB server of our own, on loopback, for the tests of SQLAlchemy's URLs."""

import getpass
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from clouds import serving
from postgres import PASSWORD, free_port


def program():
    """The server, which Debian keeps in /usr/sbin, or None."""
    return shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")


def url(port, password=PASSWORD, user="owner"):
    return f"mysql+pymysql://{user}:{password}@127.0.0.1:{port}/scores"


@contextmanager
def server():
    """Its port. Its time zone is not UTC, as a real server's often is not."""
    with TemporaryDirectory() as folder:
        own = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        own += ["--innodb-log-file-size=4M", "--skip-name-resolve"]
        install = ["mariadb-install-db", *own, "--skip-test-db"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        Path(folder, "start.sql").write_text(
            "CREATE DATABASE scores CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO owner IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        port = free_port()
        place = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        start = [f"--init-file={folder}/start.sql", "--default-time-zone=+05:30"]
        with serving([program(), *own, *place, *start], port):
            yield port
