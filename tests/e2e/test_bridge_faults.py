"""Known faults of omegaUp's own grader, each shown to be absent. (A CE under all_or_nothing is in test_bridge.py, and
those of ephemeral runs are with the HTTP routes.)"""
import json

from harness import eventually
from omegaup_services import GIT_SECRET
from omegaup_site import AC, LONG_NAME, PARTIAL, PASSWORD, graded, site_fixture  # noqa: F401


def test_repeated_request_is_graded_once(site):
    php, runner = site.start(), site.runner()
    run_id = php.submit()
    assert php.send(run_id) == 200
    job = runner.take()
    assert php.send(run_id) == 200
    assert runner.report(job, AC) == 200
    php.reaches(run_id)
    assert php.send(run_id) == 200
    assert php.send(run_id, b"another source") == php.send(run_id, b"less") == 409

    php.submit(b"the next")
    assert runner.take()["source"] == "the next"
    assert php.history(run_id) == ["new", "waiting", "ready"]
    assert site.source_path(run_id).read_bytes() == b"print(3)"


def test_submission_that_is_overtaken_keeps_normal_priority(site):
    php = site.start()
    earlier = php.insert()
    php.submit()
    php.queued(1)
    assert php.send(earlier) == 200
    assert php.queued(2)["normal"] == 2


def test_fresh_submission_does_not_wait_for_a_large_rejudge(site):
    php, runner = site.start(), site.runner()
    php.submit()
    runner.grade()
    php.sql("""INSERT INTO Submissions (identity_id, problem_id, guid, language, status, verdict)
                 SELECT 1, problem_id, LPAD(seq, 32, '0'), 'py3', 'ready', 'WA' FROM Problems, seq_1_to_2000;
               INSERT INTO Runs (submission_id, version, status, verdict, judged_by)
                 SELECT submission_id, %s, 'new', 'WA', 'old' FROM Submissions WHERE verdict = 'WA'""",
            site.versions["sum"])
    sources = site.folder / "old" / "submissions" / "00"
    sources.mkdir(exist_ok=True)
    for number in range(1, 2001):
        (sources / f"{number:030}").write_text("old")
    fresh = php.insert()

    # The first rejudge's row is locked, which holds the loader in its first batch until the submission has come.
    with site.mariadb.connect("omegaup") as link, link.cursor() as other:
        first = php.sql("SELECT MIN(run_id) AS id FROM Runs WHERE status = 'new'")[0]["id"]
        other.execute("BEGIN; SELECT 1 FROM Runs WHERE run_id = %s FOR UPDATE", (first,))
        php.wake()
        eventually(lambda: php.bridge()["loading"] == 2000)
        assert php.send(fresh, b"fresh") == 200
    eventually(lambda: php.status()["queue"]["levels"]["normal"] == 1, 120)
    assert [line["name"] for line in site.ledger("submitted")][1:].index(f"omegaup-{fresh}") == 128
    assert [runner.take()["source"] for _ in range(2)] == ["fresh", "old"]


def test_start_recovers_every_unfinished_row_but_an_upload_without_its_source(site):
    uploading = site.php.insert()
    left = [site.php.insert(status=status) for status in ("uploading", "new", "waiting", "compiling", "running")]
    for run_id in left:
        site.leave_source(run_id)
    php = site.start()
    assert php.queued(5)["normal"] == 5
    php.settled()
    assert php.history(uploading) == []
    assert php.send(uploading) == 200
    site.start_runners(1)
    assert [php.reaches(run_id)["verdict"] for run_id in (uploading, *left)] == ["AC"] * 6


def test_values_too_large_for_their_columns_do_not_hold_a_run_back(site):
    php = site.start()
    run_id = php.submit()
    names = ["ñ" * 40, "ñ" * 40 + "1", "ñ" * 40 + "2"]
    site.runner(LONG_NAME).grade(graded("PA", {name: (0.25, ["AC"]) for name in names}, memory=3 << 30))
    row, groups = php.reaches(run_id), php.groups(run_id)
    assert (row["judged_by"], row["memory"]) == (LONG_NAME[:32], 2**31 - 1)
    assert list(groups.values()) == [(0.25, "AC")] * 3 and names[0] in groups
    assert set(eventually(site.broadcaster.updates)[0]["score_by_group"]) == set(groups)


def test_many_groups_with_quotes_in_their_names_are_stored_exactly(site):
    php = site.start()
    run_id = php.submit()
    scores = {f"{number} it's \\ \"?\" 100%": 0.000333222259246918 for number in range(1500)}
    site.runner().grade(graded("PA", {name: (score, ["AC"]) for name, score in scores.items()}))
    php.reaches(run_id)
    assert php.groups(run_id) == {name: (score, "AC") for name, score in scores.items()}


def test_rejudge_to_a_compile_error_leaves_no_groups(site):
    php, runner = site.start(), site.runner()
    run_id = php.submit()
    runner.grade(PARTIAL)
    php.reaches(run_id)
    assert len(php.groups(run_id)) == 2
    php.rejudge(run_id)
    runner.grade({"verdict": "CE", "score": 0, "groups": None})
    assert php.reaches(run_id)["verdict"] == "CE"
    assert php.groups(run_id) == {}


def test_source_in_latin1_is_compiled_byte_for_byte(site):
    source = b"# coding: latin-1\nprint(sum(map(int, input().split())) if '\xf1' == chr(0xf1) else 'replaced')\n"
    php = site.start(runners=1)
    row = php.reaches(php.submit(source))
    assert row["verdict"] == "AC"
    assert php.ok(f"/submission/source/{row['guid']}/") == source


def test_impossible_result_never_reaches_the_database(site):
    php, runner = site.start(), site.runner()
    run_id = php.submit()
    job = runner.take()
    for details in ({"verdict": "XX", "score": 1}, {"verdict": "AC", "score": 7}):
        assert runner.report(job, details) == 400
    assert runner.report(job, PARTIAL) == 200
    assert php.reaches(run_id)["score"] == 0.25
    assert php.history(run_id) == ["new", "waiting", "ready"]


def test_no_secret_shows_in_a_reply_the_log_or_the_state(site):
    site.gitserver.fault = lambda request, archive: request.reply(403)
    php = site.start(log_level="debug")
    php.submit()
    shown = [eventually(lambda: php.bridge()["troubles"].get("gitserver")).encode()]
    site.grader.stop()
    shown.append(site.grader.log.read_bytes())
    site.config["Db"]["DataSourceName"] = site.config["Db"]["DataSourceName"].replace(PASSWORD, PASSWORD + "!")
    site.start(log_level="debug")
    assert "Access denied" in eventually(lambda: php.bridge()["troubles"].get("loader"))

    assert php.call("/debug/vars")[0] == 404
    shown += [json.dumps(php.status()).encode(), php.ok("/metrics"), php.call(f"/run/new/{php.insert()}/", b"x")[1]]
    shown += [path.read_bytes() for path in (site.grader.log, *site.grader.state.rglob("*")) if path.is_file()]
    assert not [text for text in shown for secret in (PASSWORD[:6], GIT_SECRET.split()[1]) if secret.encode() in text]
