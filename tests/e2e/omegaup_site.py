"""An omegaUp site around a gradefs daemon: what its PHP frontend and its runners do, over a real MariaDB."""
import functools
import http.client
import json
import secrets
import threading
from pathlib import Path

import pytest

from grader import Grader
from harness import eventually
from mariadb import MariaDB, MySQL, lasting_port
from omegaup_services import GIT_SECRET, Broadcaster, Certificates, Gitserver

PASSWORD = "s3cr:t@p/ss(w0rd)"
LONG_NAME = "runner-whose-name-has-too-many-characters"
TABLES = ["History", "Runs_Groups", "Runs", "Submissions", "Contests", "Problemset_Problems", "Problems", "Identities"]
AC = {"verdict": "AC", "score": 1}
NETWORK_ERRORS = (OSError, http.client.HTTPException)


def problem_files(**settings):
    """Adding two numbers: the group `easy` is worth a quarter, and `hard` the rest."""
    groups = [{"Name": name, "Cases": [{"Name": f"{name}.1", "Weight": weight}]}
              for name, weight in (("easy", 1), ("hard", 3))]
    limits = {"TimeLimit": "5s", "OverallWallTimeLimit": "1m", "MemoryLimit": 256 << 20, "OutputLimit": 10240}
    settings = {"Cases": groups, "Limits": limits, "Validator": {"Name": "token"}, **settings}
    return {"settings.json": json.dumps(settings), "cases/easy.1.in": "1 2\n", "cases/easy.1.out": "3\n",
            "cases/hard.1.in": "-5 2\n", "cases/hard.1.out": "-3\n"}


def graded(verdict, groups, **more):
    """A runner's details.json, from {group: (its score, its cases' verdicts)}."""
    return {"verdict": verdict, "score": sum(score for score, _ in groups.values()), **more, "groups": [
        {"group": name, "score": score,
         "cases": [{"name": f"{name}.{i}", "verdict": case, "score": int(case == "AC")}
                   for i, case in enumerate(cases)]}
        for name, (score, cases) in groups.items()]}


PARTIAL = graded("PA", {"easy": (0.25, ["AC"]), "hard": (0, ["AC", "WA"])}, time=0.0126, memory=3 << 20)


def results_body(details, logs=b"graded\n", outputs=b"PK"):
    parts = {"files.zip": outputs, "details.json": json.dumps(details).encode(), "logs.txt": logs}
    return b"".join(b'--part\r\nContent-Disposition: form-data; name="file"; filename="%b"\r\n\r\n%b\r\n'
                    % (name.encode(), data) for name, data in parts.items()) + b"--part--\r\n"


class Peer:
    """One kept-alive connection, made again after it breaks."""

    def __init__(self, context, port):
        self.link = http.client.HTTPSConnection("127.0.0.1", port, context=context, timeout=120)

    def call(self, path, body=None, content_type="application/json"):
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        try:
            self.link.request("GET" if body is None else "POST", path, body, {"Content-Type": content_type})
            reply = self.link.getresponse()
            return reply.status, reply.read()
        except NETWORK_ERRORS:
            self.link.close()
            raise

    def ok(self, path, body=None, **options):
        status, reply = self.call(path, body, **options)
        assert status == 200, reply
        return reply


class Runner(Peer):
    """Speaks as omegaUp's runner does, and reports what it is told to."""

    def take(self):
        return json.loads(self.ok("/run/request/"))

    def report(self, job, details):
        return self.upload(job, details)[0]

    def upload(self, job, details, **files):
        body = results_body(details, **files)
        return self.call(f"/run/{job['attempt_id']}/results/", body, "multipart/form-data; boundary=part")

    def grade(self, details=AC, **files):
        job = self.take()
        status, reply = self.upload(job, details, **files)
        assert status == 200, reply
        return job

    def accept_everything(self, stopping):
        while not stopping.is_set():
            try:
                status, job = self.call("/run/request/")
                if status == 200:
                    self.report(json.loads(job), AC)
            except NETWORK_ERRORS:
                stopping.wait(0.05)


class Frontend(Peer):
    """The steps of omegaUp's PHP, for one thread."""

    def __init__(self, site):
        super().__init__(site.certificates.context("frontend"), site.port)
        self.site, self.database = site, None

    def sql(self, text, *arguments):
        if not self.database:
            self.database = self.site.mariadb.connect("omegaup")
        self.database.ping()
        with self.database.cursor() as cursor:
            cursor.execute(text, arguments or None)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall() or rows
            return list(rows)

    def insert(self, problem="sum", language="py3", problemset=None, status="uploading", run_id=None):
        return self.sql(
            """BEGIN;
            INSERT INTO Submissions
                (identity_id, problem_id, problemset_id, guid, language, status, verdict, submit_delay)
              SELECT 1, problem_id, %s, %s, %s, %s, 'JE', 17 FROM Problems WHERE alias = %s;
            SET @submission = LAST_INSERT_ID();
            INSERT INTO Runs (run_id, submission_id, version, status, verdict, penalty, time)
              VALUES (%s, @submission, %s, %s, 'JE', 17, FROM_UNIXTIME(1700000000));
            SET @run = IFNULL(%s, LAST_INSERT_ID());
            UPDATE Submissions SET current_run_id = @run WHERE submission_id = @submission;
            COMMIT; SELECT CAST(@run AS SIGNED) AS id""",
            problemset, secrets.token_hex(16), language, status, problem,
            run_id, self.site.versions[problem], status, run_id)[0]["id"]

    def send(self, run_id, source=b"print(3)"):
        return self.call(f"/run/new/{run_id}/", source)[0]

    def submit(self, source=b"print(3)", **terms):
        run_id = self.insert(**terms)
        self.ok(f"/run/new/{run_id}/", source)
        return run_id

    def delete(self, run_id):
        self.sql("DELETE r, s FROM Runs r JOIN Submissions s USING (submission_id) WHERE run_id = %s", run_id)

    def rejudge(self, *run_ids):
        self.sql("UPDATE Runs SET status = 'new' WHERE run_id IN %s", run_ids)
        self.wake(*run_ids)

    def wake(self, *run_ids):
        reply = self.ok("/run/grade/", {"run_ids": run_ids, "rejudge": True, "debug": False})
        assert json.loads(reply)["status"] == "ok"

    def resource(self, run_id, filename):
        return self.call("/run/resource/", {"run_id": run_id, "filename": filename})

    def row(self, run_id):
        return self.sql("""SELECT r.*, guid, s.status AS submission_status, s.verdict AS submission_verdict
                           FROM Runs r JOIN Submissions s USING (submission_id) WHERE run_id = %s""", run_id)[0]

    def reaches(self, run_id, status="ready"):
        return eventually(lambda: (row := self.row(run_id))["status"] == status and row)

    def groups(self, run_id):
        rows = self.sql("SELECT * FROM Runs_Groups WHERE run_id = %s", run_id)
        return {row["group_name"]: (row["score"], row["verdict"]) for row in rows}

    def history(self, run_id):
        return [row["status"] for row in self.sql("SELECT status FROM History WHERE run_id = %s ORDER BY seq", run_id)]

    def status(self):
        return json.loads(self.ok("/grader/status/"))

    def bridge(self):
        return self.status()["omegaup"]

    def queued(self, count):
        """Waits until this many runs wait, and gives the lengths of the levels."""
        return eventually(lambda: (queue := self.status()["queue"])["run_queue_length"] == count and queue["levels"])

    def settled(self):
        """Waits until the bridge has nothing in hand."""
        eventually(lambda: not any(value for key, value in self.bridge().items() if key != "broadcasts_dropped"), 120)


class Site:
    def __init__(self, folder, mariadb, certificates):
        self.folder, self.mariadb, self.certificates = folder, mariadb, certificates
        self.gitserver, self.broadcaster = Gitserver(), Broadcaster(certificates)
        self.port, self.versions, self.grader = lasting_port(), {}, None
        self.stopping, self.threads = threading.Event(), []
        self.config = {
            "Db": {"Driver": "mysql",
                   "DataSourceName": f"grader:{PASSWORD}@tcp(127.0.0.1:{mariadb.port})/omegaup?parseTime=true"},
            "Grader": {"GitserverURL": self.gitserver.url, "GitserverAuthorization": GIT_SECRET,
                       "BroadcasterURL": self.broadcaster.url,
                       "V1": {"RuntimePath": f"{folder}/old/", "RuntimeGradePath": f"{folder}/old/grade"}},
            "TLS": {"CertFile": str(certificates.chain("grader")), "KeyFile": str(certificates.key("grader"))}}
        self.php = Frontend(self)
        self.php.sql("".join(f"DELETE FROM {table};" for table in TABLES) + "INSERT INTO Identities VALUES (1, 'ana')")
        self.publish("sum", problem_files())

    def publish(self, alias, files):
        self.php.sql("INSERT IGNORE INTO Problems (alias) VALUES (%s)", alias)
        self.versions[alias] = self.gitserver.publish(alias, files)
        return self.versions[alias]

    def contest(self, points=100, penalty_type="contest_start", score_mode="partial"):
        """A contest with the problem `sum`; returns its problemset."""
        self.php.sql("""INSERT INTO Contests VALUES (5, 'omi', %s, %s);
                        INSERT INTO Problemset_Problems SELECT 5, problem_id, %s FROM Problems WHERE alias = 'sum'""",
                     penalty_type, score_mode, points)
        return 5

    def start(self, **settings):
        config = self.folder / "config.json"
        config.write_text(json.dumps(self.config))
        self.php.link.close()
        self.grader = Grader(self.folder, **{
            "mount": False, "problems": None, "runners": 0, "omegaup_config": config,
            "listen": f"127.0.0.1:{self.port}", "frontend_names": "frontend", "runner_names": f"runner,{LONG_NAME}",
            **settings})
        self.grader.start()
        return self.php

    def runner(self, name="runner"):
        return Runner(self.certificates.context(name), self.port)

    def start_runners(self, count):
        for _ in range(count):
            self.threads.append(threading.Thread(target=self.runner().accept_everything, args=(self.stopping,)))
            self.threads[-1].start()

    def source_path(self, run_id):
        guid = self.php.row(run_id)["guid"]
        return self.folder / "old" / "submissions" / guid[:2] / guid[2:]

    def result_folder(self, run_id):
        return self.folder / "old" / "grade" / f"{run_id % 100:02}" / f"{run_id // 100 % 100:02}" / str(run_id)

    def leave_source(self, run_id, source=b"print(3)"):
        """As the old grader did."""
        path = self.source_path(run_id)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)

    def ledger(self, event):
        return [line for line in self.grader.ledger_file() if line["event"] == event]

    def close(self):
        self.stopping.set()
        try:
            if self.grader:
                self.grader.close()
        finally:
            for thread in self.threads:
                thread.join()
            self.gitserver.stop()
            self.broadcaster.stop()


@functools.cache
def shared_parts(add_cleanup, mysqld=None):
    """One database server and one set of certificates for all the test files."""
    mariadb = MySQL(mysqld) if mysqld else MariaDB()
    add_cleanup(mariadb.remove)
    with mariadb.connect() as link, link.cursor() as cursor:
        cursor.execute("CREATE DATABASE omegaup CHARACTER SET utf8mb4; USE omegaup;"
                       + Path(__file__).with_name("omegaup_tables.sql").read_text())
        cursor.execute("""CREATE USER grader IDENTIFIED BY %s; GRANT SELECT ON omegaup.* TO grader;
                          GRANT UPDATE ON Runs TO grader; GRANT UPDATE ON Submissions TO grader;
                          GRANT INSERT, UPDATE, DELETE ON Runs_Groups TO grader""", (PASSWORD,))
    return mariadb, Certificates(mariadb.folder, ["grader", "frontend", "runner", "broadcaster", "stranger", LONG_NAME])


@pytest.fixture(name="site")
def site_fixture(pytestconfig, tmp_path):
    mariadb, certificates = shared_parts(pytestconfig.add_cleanup)
    mariadb.start()
    site = Site(tmp_path, mariadb, certificates)
    yield site
    site.close()
