"""gradefs behind omegaUp's frontend: from the rows that PHP inserts to the rows, files and broadcast it expects."""
import gzip
import json

import pytest

from harness import SUM_PY, eventually, gradefs
from omegaup_site import AC, PARTIAL, Peer, graded, problem_files, site_fixture  # noqa: F401
from sample_packages import LIBINTERACTIVE


def outcome(row):
    return tuple(row[key] for key in ("status", "verdict", "score", "contest_score"))


def test_contest_run_ends_in_the_rows_files_and_broadcast(site):
    php = site.start()
    run_id = php.submit(b"print('ana')", problemset=site.contest(points=80), run_id=1_012_345)
    assert php.reaches(run_id, "waiting")["submission_status"] == "waiting"
    job = site.runner().grade(PARTIAL, logs=b"two cases\n", outputs=b"PK outputs")
    assert (job["source"], job["language"], job["problem"], job["input_hash"], job["max_score"]) == (
        "print('ana')", "py3", "sum", site.versions["sum"], 80)

    row = php.reaches(run_id)
    assert outcome(row) == ("ready", "PA", 0.25, 20)
    assert (row["runtime"], row["memory"], row["penalty"], row["judged_by"]) == (13, 3 << 20, 17, "runner")
    assert (row["submission_status"], row["submission_verdict"]) == ("ready", "PA")
    assert php.groups(run_id) == {"easy": (0.25, "AC"), "hard": (0, "WA")}
    assert php.history(run_id) == ["new", "waiting", "ready"]

    stored = {path.name: path.read_bytes() for path in (site.folder / "old/grade/45/23/1012345").iterdir()}
    assert sorted(stored) == ["details.json", "files.zip", "logs.txt.gz"]
    assert json.loads(stored["details.json"])["contest_score"] == 20
    assert b"two cases\n" in gzip.decompress(stored["logs.txt.gz"])
    assert stored["files.zip"] == b"PK outputs"
    assert php.resource(run_id, "details.json") == (200, stored["details.json"])
    assert b"two cases\n" in gzip.decompress(php.resource(run_id, "logs.txt.gz")[1])
    assert site.source_path(run_id).read_bytes() == php.ok(f"/submission/source/{row['guid']}/") == b"print('ana')"

    [envelope] = eventually(lambda: site.broadcaster.envelopes)
    assert envelope == {"contest": "omi", "problemset": 5, "problem": "sum", "user": "ana", "public": False,
                        "message": envelope["message"]}
    assert site.broadcaster.updates() == [{
        "username": "ana", "contest_alias": "omi", "problemset": 5, "alias": "sum", "guid": row["guid"],
        "language": "py3", "status": "ready", "verdict": "PA", "score": 0.25, "contest_score": 20,
        "score_by_group": {"easy": 0.25, "hard": 0}, "runtime": 0.0126, "memory": 3 << 20,
        "penalty": 17, "submit_delay": 17, "time": 1700000000}]


def test_own_runner_judges_a_problem_from_gitserver(site):
    php = site.start(runners=1)
    right, half = php.submit(SUM_PY.encode()), php.submit(b"print(3)")
    assert outcome(php.reaches(right)) == ("ready", "AC", 1, 1)
    assert outcome(php.reaches(half)) == ("ready", "PA", 0.25, 0.25)
    assert php.groups(half) == {"easy": (0.25, "AC"), "hard": (0, "WA")}
    assert len(site.gitserver.requests) == 1
    php.settled()
    assert [sorted(envelope) for envelope in site.broadcaster.envelopes] == [
        ["message", "problem", "public", "user"]] * 2


def test_case_with_a_hidden_files_name_counts_if_settings_json_lists_it(site):
    files = problem_files()
    settings = json.loads(files["settings.json"])
    settings["Cases"].insert(0, {"Name": "", "Cases": [{"Name": "._1", "Weight": 4}]})
    site.publish("sum", {**files, "settings.json": json.dumps(settings), "cases/._1.in": "2 1\n",
                         "cases/._1.out": "3\n", "cases/._2.in": "not listed", "._settings.json": "\0"})
    php = site.start(runners=1)
    right, partly = php.submit(SUM_PY.encode()), php.submit(b"print(3)")
    assert outcome(php.reaches(right)) == ("ready", "AC", 1, 1)
    assert outcome(php.reaches(partly)) == ("ready", "PA", 0.625, 0.625)
    assert b"cases/._1.in" in gzip.decompress(site.runner().ok(f"/input/sum/{site.versions['sum']}/"))


def test_backup_checks_the_fetched_version_that_a_waiting_run_needs(site):
    php = site.start()
    php.submit()
    php.queued(1)
    gradefs("backup", site.grader.state, site.folder / "good")
    (site.grader.state / "fetched" / site.versions["sum"] / "cases/easy.1.out").write_text("4\n")
    assert site.versions["sum"] in gradefs("backup", site.grader.state, site.folder / "bad", status=1).stderr
    assert not (site.folder / "bad").exists()


def test_all_or_nothing_changes_only_the_broadcast_and_keeps_other_verdicts(site):
    php, runner, problemset = site.start(), site.runner(), site.contest(score_mode="all_or_nothing")
    rows = []
    for details in (PARTIAL, {"verdict": "CE", "score": 0}, AC):
        run_id = php.submit(problemset=problemset)
        runner.grade(details)
        rows.append(outcome(php.reaches(run_id)))
    php.settled()
    assert rows == [("ready", "PA", 0.25, 25), ("ready", "CE", 0, 0), ("ready", "AC", 1, 100)]
    assert [(run["verdict"], run["score"], run["contest_score"]) for run in site.broadcaster.updates()] == [
        ("WA", 0, 0), ("CE", 0, 0), ("AC", 1, 100)]


def test_runtime_penalty_is_the_runtime_in_milliseconds(site):
    php = site.start()
    run_id = php.submit(problemset=site.contest(points=0, penalty_type="runtime"))
    site.runner().grade({**AC, "time": 1.2344})
    row = php.reaches(run_id)
    assert (row["runtime"], row["penalty"], row["contest_score"]) == (1234, 1234, 0)
    assert eventually(site.broadcaster.updates)[0]["penalty"] == 1234


def test_old_graders_runs_are_read_and_rejudged(site):
    run_id = site.php.insert(status="ready")
    site.php.sql("UPDATE Runs SET verdict = 'WA', judged_by = 'old' WHERE run_id = %s", run_id)
    site.leave_source(run_id, b"old source")
    site.result_folder(run_id).mkdir(parents=True)
    (site.result_folder(run_id) / "details.json").write_text('{"verdict":"WA"}')
    php = site.start()
    assert php.ok(f"/submission/source/{php.row(run_id)['guid']}/") == b"old source"
    assert php.resource(run_id, "details.json") == (200, b'{"verdict":"WA"}')
    assert php.resource(run_id, "files.zip") == (404, b"")

    php.rejudge(run_id)
    assert php.queued(1)["low"] == 1
    assert site.runner().grade()["source"] == "old source"
    assert php.reaches(run_id)["verdict"] == json.loads(php.resource(run_id, "details.json")[1])["verdict"] == "AC"


def test_run_for_a_new_version_leaves_the_submission_to_its_current_run(site):
    php, runner = site.start(), site.runner()
    first = php.submit()
    runner.grade(AC)
    version = site.publish("sum", {**problem_files(), "cases/easy.1.out": "4\n"})
    [second] = php.sql("""INSERT INTO Runs (submission_id, version, status, verdict) VALUES (%s, %s, 'new', 'JE')
                          RETURNING run_id""", php.reaches(first)["submission_id"], version)
    php.wake()
    assert php.queued(1)["low"] == 1
    assert runner.grade(PARTIAL)["input_hash"] == version
    row = php.reaches(second["run_id"])
    assert (row["verdict"], row["submission_status"], row["submission_verdict"]) == ("PA", "ready", "AC")


def test_rejudge_during_grading_is_not_answered_with_the_older_result(site):
    php, runner = site.start(), site.runner()
    run_id = php.submit(problemset=site.contest(points=10))
    job = runner.take()
    php.sql("UPDATE Problemset_Problems SET points = 40")
    php.rejudge(run_id)
    eventually(lambda: php.bridge()["loading"] == 1)
    assert runner.report(job, AC) == 200
    assert runner.grade(PARTIAL)["max_score"] == 40
    assert outcome(php.reaches(run_id)) == ("ready", "PA", 0.25, 10)
    assert php.history(run_id).count("ready") == 1


def test_rejudge_from_the_tree_is_written_back(site):
    php, runner = site.start(mount=True), site.runner()
    run_id = php.submit()
    runner.grade(PARTIAL)
    php.reaches(run_id)
    assert (site.grader.mount / "verdicts" / f"omegaup-{run_id}").read_text().startswith("PA 0.25 ")
    (site.grader.mount / "queue" / "rejudge").write_text("problem=sum\n")
    runner.grade(AC)
    eventually(lambda: php.row(run_id)["submission_verdict"] == "AC")
    php.settled()
    assert [run["verdict"] for run in site.broadcaster.updates()] == ["PA", "AC"]


def test_id_of_a_deleted_run_can_be_used_again(site):
    php, runner = site.start(), site.runner()
    run_id = php.submit()
    job = runner.take()
    php.delete(run_id)
    php.submit(run_id=run_id)
    php.queued(1)
    assert runner.report(job, AC) == 200
    runner.grade(PARTIAL)
    assert php.reaches(run_id)["verdict"] == "PA"


def test_karel_waits_for_omegaups_runners_and_libinteractive_does_not(site):
    files = {name: text for name, text in LIBINTERACTIVE.files.items() if name.startswith("interactive/")}
    files["interactive/Main.py"] = "print(sum(twice(int(word)) for word in input().split()) // 2)\n"
    site.publish("talk", {**problem_files(**json.loads(LIBINTERACTIVE.files["settings.json"])), **files})
    php = site.start(runners=1)
    karel, talk = php.submit(language="kj"), php.submit(LIBINTERACTIVE.right, problem="talk")
    assert php.reaches(talk)["verdict"] == "AC"
    php.queued(1)
    assert php.status()["queue"]["no_runner"] == {"kj": 1}
    runner = site.runner()
    assert b"interactive/Main.py" in gzip.decompress(runner.ok(f"/input/talk/{site.versions['talk']}/"))
    assert runner.grade()["language"] == "kj"
    assert php.reaches(karel)["judged_by"] == "runner"


def test_slow_problem_has_low_priority_and_is_fetched_once(site):
    site.publish("slow", problem_files(Slow=True))
    php = site.start()
    for problem in ("slow", "sum", "slow"):
        php.submit(problem=problem)
    levels = php.queued(3)
    assert (levels["normal"], levels["low"], len(site.gitserver.requests)) == (1, 2, 2)


def test_cache_evicts_the_least_recently_used_but_none_that_a_run_needs(site):
    for alias in "abc":
        site.publish(alias, {**problem_files(), "cases/easy.1.in": alias * 400_000})
    php, runner = site.start(input_cache=1_000_000), site.runner()

    def cached():
        return "".join(alias for alias in "abc" if (site.grader.state / "fetched" / site.versions[alias]).exists())

    for count, alias in enumerate("abac", 1):
        php.submit(problem=alias)
        php.queued(count)
    php.settled()
    assert cached() == "abc"
    jobs = [runner.take() for _ in range(4)]
    for job in sorted(jobs, key=lambda job: job["problem"] != "b"):
        assert runner.report(job, AC) == 200
    eventually(lambda: cached() == "ac")
    php.submit(problem="b")
    eventually(lambda: cached() == "bc")
    assert runner.grade()["problem"] == "b"


def test_frontends_broadcast_is_forwarded_with_its_message_untouched(site):
    message = '{"message":"\\/clarification\\/update\\/", "text":"¿<b>?"}'
    reply = site.start().ok("/broadcast/", {"contest": "omi", "problemset": 5, "problem": None, "user": None,
                                            "public": True, "message": message, "targetUser": -1, "userOnly": False})
    assert json.loads(reply) == {"status": "ok"}
    assert eventually(lambda: site.broadcaster.envelopes) == [
        {"contest": "omi", "problemset": 5, "public": True, "message": message}]


@pytest.mark.parametrize("switch, status, broadcasts",
                         [("UpdateDatabase", "waiting", 1), ("SendBroadcast", "ready", 0)])
def test_switches_of_the_old_grader_are_honoured(site, switch, status, broadcasts):
    site.config["Grader"]["V1"][switch] = False
    php = site.start()
    run_id = php.submit()
    site.runner().grade()
    php.settled()
    assert (php.row(run_id)["status"], len(site.broadcaster.envelopes)) == (status, broadcasts)


def test_refused_request_changes_nothing(site):
    php = site.start(max_source=100)
    run_id = php.insert()
    assert php.send(run_id + 1) == 404
    assert php.send(run_id, b"x" * 101) == 413
    for name in ("stranger", "runner"):
        assert Peer(site.certificates.context(name), site.port).call(f"/run/new/{run_id}/", b"x")[0] == 403
    assert php.history(run_id) == [] and not site.source_path(run_id).exists()
    php.submit(b"x" * 101, language="cat")
    php.queued(1)


def test_run_that_can_never_be_graded_is_a_judge_error_with_its_reason(site):
    site.publish("broken", {"settings.json": "{"})
    site.publish("gone", problem_files(Slow=False))
    site.gitserver.archives.popitem()
    php = site.start()
    sourceless = php.insert(status="new")
    reasons = {php.submit(problem="broken"): "settings.json", php.submit(problem="gone"): "gitserver does not have it",
               sourceless: "No such file"}
    php.wake()
    for run_id, reason in reasons.items():
        assert outcome(php.reaches(run_id)) == ("ready", "JE", 0, 0)
        assert reason in gzip.decompress(php.resource(run_id, "logs.txt.gz")[1]).decode()
        assert "judge_error" not in json.loads(php.resource(run_id, "details.json")[1])
    php.settled()
    assert len(site.ledger("rejected")) == len(site.broadcaster.updates()) == 3


def test_groups_that_mysql_cannot_tell_apart_still_add_up(site):
    php = site.start()
    run_id = php.submit()
    site.runner().grade(graded("TLE", {"A": (0.25, ["AC"]), "a": (0.5, ["AC"]), "á": (0, ["TLE"])}))
    php.reaches(run_id)
    assert php.groups(run_id) == {"A": (0.75, "TLE")}
