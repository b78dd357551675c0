"""Connections that the database closes while they lie idle. The frontend deletes a submission that gets an error.

The opt-in tests need MySQL 8, such as conda-forge's mysql-server, with the path of its mysqld in GRADEFS_MYSQLD."""
import contextlib
import os
import select
import socket
import socketserver
import struct
import threading

import pytest

from harness import eventually
from omegaup_site import PARTIAL, Site, shared_parts, site_fixture  # noqa: F401


class Relay(socketserver.ThreadingTCPServer):
    """Stands before the database, and can end every connection with an error that nobody asked for, as MySQL 8 does."""

    daemon_threads = True

    class Pipe(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", self.server.target)) as database, contextlib.suppress(OSError):
                self.server.clients.append(self.request)
                while True:
                    source = select.select([self.request, database], [], [])[0][0]
                    if not (data := source.recv(65536)):
                        return
                    (database if source is self.request else self.request).sendall(data)

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), self.Pipe)
        self.target, self.clients = target, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def dismiss_all(self, code):
        error = b"\xff" + struct.pack("<H", code) + b"#HY000The client was disconnected by the server."
        clients, self.clients = self.clients, []
        for client in clients:
            with contextlib.suppress(OSError):
                client.sendall(struct.pack("<I", len(error) | 1 << 24) + error)
                client.shutdown(socket.SHUT_WR)


def assert_no_step_notices(site, close_connections):
    """The connections are closed before a submission, a result and a rejudge."""
    php, runner = site.start(), site.runner()
    for _ in range(2):
        run_id = php.submit()
        job = runner.take()
        php.settled()
        close_connections()
        assert runner.report(job, PARTIAL) == 200
        assert php.reaches(run_id)["verdict"] == "PA"
        assert php.groups(run_id) == {"easy": (0.25, "AC"), "hard": (0, "WA")}
        php.settled()
        close_connections()
    php.rejudge(run_id)
    runner.grade()
    assert php.reaches(run_id)["verdict"] == "AC"
    assert "tried again" not in site.grader.log.read_text()


@pytest.mark.parametrize("code", [4031, 9001], ids=["MySQL 8's", "a proxy's own"])
def test_idle_connection_that_was_closed_with_an_error_is_replaced(site, code):
    with Relay(site.mariadb.port) as relay:
        dsn = site.config["Db"]["DataSourceName"]
        site.config["Db"]["DataSourceName"] = dsn.replace(f":{relay.target})", f":{relay.server_address[1]})")
        try:
            assert_no_step_notices(site, lambda: relay.dismiss_all(code))
        finally:
            relay.shutdown()


def connections(site):
    return [row["Id"] for row in site.php.sql("SHOW PROCESSLIST") if row["User"] == "grader"]


def kill_connections(site):
    for number in connections(site):
        site.php.sql("KILL %s", number)
    eventually(lambda: not connections(site))


def test_idle_connection_that_was_killed_is_replaced(site):
    assert_no_step_notices(site, lambda: kill_connections(site))


def test_database_that_is_read_only_for_a_while_counts_as_down(site):
    php = site.start()
    run_id = php.insert()
    php.sql("SET GLOBAL read_only = 1")
    try:
        assert php.send(run_id) == 503
    finally:
        php.sql("SET GLOBAL read_only = 0")
    assert php.send(run_id) == 200
    php.queued(1)


@pytest.fixture
def mysql_site(pytestconfig, tmp_path):
    if "GRADEFS_MYSQLD" not in os.environ:
        pytest.skip("GRADEFS_MYSQLD names no mysqld")
    parts = shared_parts(pytestconfig.add_cleanup, os.environ["GRADEFS_MYSQLD"])
    with contextlib.closing(Site(tmp_path, *parts)) as site:
        yield site


@pytest.mark.opt_in
def test_mysql_8_closing_idle_connections_goes_unnoticed(mysql_site):
    mysql_site.php.sql("SET GLOBAL wait_timeout = 1")
    try:
        assert_no_step_notices(mysql_site, lambda: eventually(lambda: not connections(mysql_site)))
    finally:
        mysql_site.php.sql("SET GLOBAL wait_timeout = DEFAULT")


@pytest.mark.opt_in
def test_mysql_8_killing_connections_goes_unnoticed(mysql_site):
    assert_no_step_notices(mysql_site, lambda: kill_connections(mysql_site))
