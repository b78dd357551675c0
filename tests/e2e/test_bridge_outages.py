"""The bridge under load, and while gradefs or one of the site's services is down."""
import collections
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pymysql

from harness import eventually
from omegaup_site import AC, NETWORK_ERRORS, Frontend, problem_files, site_fixture  # noqa: F401


def assert_ready_exactly_once(site, accepted):
    """Returns how often each run was announced."""
    php = site.php
    eventually(lambda: not php.sql("SELECT 1 FROM Runs WHERE status IN ('new', 'waiting') LIMIT 1"), 180)
    php.settled()
    rows = php.sql("""SELECT r.verdict, s.status, s.verdict AS shown,
                        (SELECT COUNT(*) FROM History h WHERE h.run_id = r.run_id AND h.status = 'ready') AS writes
                      FROM Runs r JOIN Submissions s USING (submission_id) WHERE run_id IN %s""", accepted)
    assert [tuple(row.values()) for row in rows] == [("AC", "ready", "AC", 1)] * len(accepted)
    results = collections.Counter(line["name"] for line in site.ledger("attempt") if line["status"] == "ok")
    assert {results[f"omegaup-{run_id}"] for run_id in accepted} == {1}
    return collections.Counter(run["guid"] for run in site.broadcaster.updates())


def test_eight_submitters_send_800_runs_and_all_become_ready(site):
    def submit_hundred(_):
        php = Frontend(site)
        return [php.submit() for _ in range(100)]

    site.start()
    site.start_runners(2)
    with ThreadPoolExecutor(8) as submitters:
        accepted = sum(submitters.map(submit_hundred, range(8)), [])
    assert list(assert_ready_exactly_once(site, accepted).values()) == [1] * 800


def keep_submitting(site, accepted, stopping):
    """As PHP does: a run that the grader did not accept is deleted, if MySQL allows."""
    php = Frontend(site)
    while not stopping.wait(0.02):
        try:
            run_id = php.insert()
            try:
                status = php.send(run_id)
            except NETWORK_ERRORS:
                status = None
            if status == 200:
                accepted.append(run_id)
            else:
                php.delete(run_id)
        except pymysql.MySQLError:
            php.database = None


def test_kills_at_random_moments_leave_every_accepted_run_ready_exactly_once(site):
    chance, accepted, stopping = random.Random(7), [], threading.Event()
    victims = ["gradefs"] * 8 + ["mariadb"] * 2 + ["both"]
    chance.shuffle(victims)
    site.start()
    site.start_runners(2)
    with ThreadPoolExecutor(3) as pool:
        submitters = [pool.submit(keep_submitting, site, accepted, stopping) for _ in range(3)]
        try:
            for victim in victims:
                enough = len(accepted) + chance.randint(5, 20)
                eventually(lambda: len(accepted) >= enough, 120)
                time.sleep(chance.uniform(0, 0.03))
                if victim != "gradefs":
                    site.mariadb.kill()
                if victim != "mariadb":
                    site.grader.kill()
                    site.start()
                site.mariadb.start()
        finally:
            stopping.set()
    assert [submitter.result() for submitter in submitters] == [None] * 3
    assert set(assert_ready_exactly_once(site, accepted).values()) == {1}


def test_while_mysql_is_down_requests_fail_cleanly_and_results_wait(site):
    php, runner = site.start(), site.runner()
    accepted, refused = php.submit(), php.insert()
    job = runner.take()
    site.mariadb.kill()
    assert php.send(refused) == 503
    assert runner.report(job, AC) == 200
    eventually(lambda: set(php.bridge()["troubles"]) == {"loader", "write_back"})
    assert php.bridge()["outbox"] == 1 and "MySQL" in php.bridge()["troubles"]["write_back"]
    assert b"\ngradefs_omegaup_outbox 1\n" in php.ok("/metrics")

    site.grader.stop()
    site.start()
    site.mariadb.start()
    assert_ready_exactly_once(site, [accepted])
    assert php.history(refused) == []


def test_row_that_mysql_refuses_holds_up_no_other(site):
    php, runner = site.start(), site.runner()
    stuck, other = php.submit(), php.submit()
    php.sql("UPDATE Runs SET penalty = 99 WHERE run_id = %s", stuck)
    php.sql("ALTER TABLE Runs ADD CONSTRAINT stuck CHECK (status != 'ready' OR penalty != 99)")
    try:
        runner.grade()
        runner.grade()
        php.reaches(other)
        assert f"omegaup-{stuck}" in eventually(lambda: php.bridge()["troubles"].get("write_back"))
    finally:
        php.sql("ALTER TABLE Runs DROP CONSTRAINT stuck")
    php.reaches(stuck)


def test_results_that_are_written_together_are_not_spoilt_by_a_refused_row_or_folder(site):
    php, runner = site.start(), site.runner()
    run_ids = [php.submit() for _ in range(20)]
    refused, unwritable = run_ids[1], run_ids[3]
    php.queued(len(run_ids))
    site.result_folder(unwritable).parent.mkdir(parents=True)
    site.result_folder(unwritable).touch()
    php.sql("UPDATE Runs SET penalty = 99 WHERE run_id = %s", refused)
    php.sql("ALTER TABLE Runs ADD CONSTRAINT stuck CHECK (status != 'ready' OR penalty != 99)")
    try:
        site.grader.stop()
        php.sql("SET GLOBAL read_only = 1")  # so that all the results wait in the outbox
        site.start()
        for _ in run_ids:
            runner.grade()
        site.grader.stop()
        php.sql("SET GLOBAL read_only = 0")
        site.start()
        eventually(lambda: php.bridge()["outbox"] == 2)
        waiting = php.sql("SELECT run_id FROM Runs WHERE status != 'ready' ORDER BY run_id")
        assert [row["run_id"] for row in waiting] == [refused, unwritable]
    finally:
        php.sql("SET GLOBAL read_only = 0; ALTER TABLE Runs DROP CONSTRAINT stuck")
    site.result_folder(unwritable).unlink()
    assert list(assert_ready_exactly_once(site, run_ids).values()) == [1] * len(run_ids)
    assert not list((site.folder / "old").rglob(".*"))


def test_requests_that_arrive_together_each_get_their_own_answer(site):
    php = site.start()
    locked, disputed, *sound = (php.insert() for _ in range(8))
    requests = [(disputed, b"one"), (disputed, b"other"), (2**30, b"no row"), *((run_id, b"x") for run_id in sound)]
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        with site.mariadb.connect("omegaup") as link, link.cursor() as other:
            other.execute("BEGIN; SELECT 1 FROM Runs WHERE run_id = %s FOR UPDATE", (locked,))
            assert other.nextset()
            held = pool.submit(Frontend(site).send, locked)
            one, another, unknown, *rest = pool.map(lambda request: Frontend(site).send(*request), requests)
        assert held.result() == 200
    assert ({one, another}, unknown, rest) == ({200, 409}, 404, [200] * len(sound))
    assert site.source_path(disputed).read_bytes() == (b"one" if one == 200 else b"other")
    php.queued(8)


def test_while_gitserver_is_down_its_runs_wait_and_others_go_on(site):
    php, runner, gitserver = site.start(), site.runner(), site.gitserver
    php.submit()
    runner.grade()
    site.publish("later", problem_files(Slow=False))
    gitserver.stop()
    waiting, cached = php.submit(problem="later"), php.submit()
    runner.grade()
    php.reaches(cached)

    def says(reason):
        eventually(lambda: reason in php.bridge()["troubles"].get("gitserver", ""))
        assert php.row(waiting)["status"] == "new" and php.bridge()["awaiting_problems"] == 1

    says("Cannot reach")
    gitserver.fault = lambda request, archive: request.reply(502)
    gitserver.start()
    says("answered 502")
    gitserver.fault = lambda request, archive: gitserver.stream(request, archive[:-100], trailer=b"")
    says("Problem version")
    gitserver.fault = None
    runner.grade()
    assert php.reaches(waiting)["verdict"] == "AC"
    php.settled()


def test_download_that_hangs_delays_neither_other_problems_nor_a_stop(site):
    site.publish("stuck", problem_files(Slow=False))
    site.gitserver.fault = lambda request, archive: (
        site.stopping.wait() if "/stuck/" in request.path else site.gitserver.stream(request, archive))
    php = site.start()
    stuck = php.submit(problem="stuck")
    eventually(lambda: site.gitserver.requests)
    php.submit()
    assert site.runner().grade()["problem"] == "sum"
    site.grader.stop()
    assert php.row(stuck)["status"] == "new"


def test_busy_broadcaster_delays_no_verdict_and_gets_its_message_later(site):
    site.broadcaster.status = 503
    php = site.start()
    run_id = php.submit()
    site.runner().grade()
    php.reaches(run_id)
    assert "503" in eventually(lambda: php.bridge()["troubles"].get("broadcaster"))
    site.broadcaster.status = 200
    php.settled()
    assert len(site.broadcaster.updates()) == 1 and php.bridge()["broadcasts_dropped"] == 0
