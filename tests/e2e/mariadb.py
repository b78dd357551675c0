"""A MariaDB or MySQL server of the tests' own: its own folder, and a port on loopback."""
import getpass
import random
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pymysql

from harness import eventually

SERVER = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
SMALL = ["--innodb-log-file-size=16M", "--innodb-buffer-pool-size=32M", "--skip-name-resolve", "--skip-ssl"]


def lasting_port():
    """A free port below the range that the kernel hands out, so it is still free after its server restarts."""
    for port in random.sample(range(22000, 32000), 100):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue
    raise AssertionError("no free port")


class MariaDB:
    server, tuning = SERVER, SMALL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gradefs-mariadb-"))
        self.port = lasting_port()
        self.socket = self.folder / "socket"
        self.options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}",
                        f"--user={getpass.getuser()}", *self.tuning]
        self.process = None
        self.install()
        self.start()
        with self.connect() as link, link.cursor() as cursor:
            cursor.execute("DROP USER IF EXISTS root@'127.0.0.1', root@'::1'")

    def install(self):
        subprocess.run(["mariadb-install-db", *self.options, "--skip-test-db", "--debug-no-sync",
                        "--auth-root-authentication-method=normal"], check=True, capture_output=True)

    def start(self):
        if self.process:
            return
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [self.server, *self.options, "--bind-address=127.0.0.1", f"--port={self.port}",
                 f"--socket={self.socket}"], stdout=log, stderr=log)
        eventually(self.answers, timeout=120)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            self.connect().close()
            return True
        except pymysql.MySQLError:
            return False

    def connect(self, database=None):
        return pymysql.connect(unix_socket=str(self.socket), user="root", database=database, autocommit=True,
                               ssl_disabled=True, cursorclass=pymysql.cursors.DictCursor,
                               client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)


class MySQL(MariaDB):
    """MySQL 8, which omegaUp itself uses. `server` is the path of its mysqld."""

    tuning = ["--innodb-buffer-pool-size=32M", "--skip-name-resolve", "--mysqlx=off", "--skip-log-bin",
              "--performance-schema=off"]

    def __init__(self, server):
        self.server = server
        super().__init__()

    def install(self):
        subprocess.run([self.server, *self.options, "--initialize-insecure"], check=True, capture_output=True)
