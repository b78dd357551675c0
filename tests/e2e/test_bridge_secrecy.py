"""The frontend shows contestants what the bridge hands it, so that holds no part of a case."""
import gzip
import json
import os
import re
import subprocess

from harness import ROOT
from omegaup_site import graded, problem_files, site_fixture  # noqa: F401

INPUT, ANSWER = "31415926 27182818", "58598744"
ECHO, ECHO_AND_CRASH = b"print(input())", b"import sys\nsys.exit(input())"
TELLTALE = "import sys\nprint(open('data.out').read(), file=sys.stderr)\nprint(0)\n"


def secret_problem(**settings):
    return {**problem_files(**settings), "cases/hard.1.in": INPUT + "\n", "cases/hard.1.out": ANSWER + "\n"}


def all_that_contestants_get(site, run_id):
    site.php.reaches(run_id)
    site.php.settled()
    status, served = site.php.resource(run_id, "details.json")
    assert status == 200 and served == (site.result_folder(run_id) / "details.json").read_bytes()
    return served.decode() + json.dumps(site.broadcaster.envelopes) + repr(site.php.groups(run_id))


def full_result(**more):
    result = graded("WA", {"hard": (0, ["WA"])}, score_exact="0/1", **more)
    result["groups"][0]["cases"][0].update(mismatch={"line": 1, "column": 1, "expected": ANSWER, "output": "0"},
                                           message=f"wanted {ANSWER}", stderr=INPUT)
    return result


def test_contestant_gets_no_answer_no_echoed_input_and_no_validators_message(site):
    site.publish("sum", secret_problem())
    site.publish("checked", {**secret_problem(Validator={"Name": "custom", "Lang": "py3"}),
                             "validator.py3": TELLTALE})
    php = site.start(runners=1, mount=True)
    for problem, source, secret in (("sum", ECHO, ANSWER), ("sum", ECHO_AND_CRASH, INPUT), ("checked", ECHO, ANSWER)):
        run_id = php.submit(source, problem=problem)
        shown = all_that_contestants_get(site, run_id)
        assert '"name":"hard.1"' in shown
        assert not any(token in shown for token in (*INPUT.split(), ANSWER))
        assert secret in site.grader.read(f"results/omegaup-{run_id}")

        # Without the file, the answer comes from gradefs's own store.
        (site.result_folder(run_id) / "details.json").unlink()
        assert shown.startswith(php.resource(run_id, "details.json")[1].decode())


def test_reasons_that_may_quote_the_problem_go_only_to_the_admins_log(site):
    php, runner = site.start(max_attempts=1), site.runner()
    for result in ({"verdict": "CE", "compile_error": f"validator:\nif (n == {ANSWER}"},
                   {"verdict": "JE", "judge_error": f"cannot read {ANSWER}"}):
        run_id = php.submit()
        runner.grade(result)
        assert ANSWER not in all_that_contestants_get(site, run_id)
        assert ANSWER.encode() in gzip.decompress(php.resource(run_id, "logs.txt.gz")[1])


def test_own_compile_error_is_shown_and_a_runners_unknown_member_is_not(site):
    run_id = site.start().submit()
    site.runner().grade({"verdict": "CE", "compile_error": "Main:\nexpected ;", "diff": ANSWER})
    shown = all_that_contestants_get(site, run_id)
    assert "expected ;" in shown and ANSWER not in shown


def test_outputs_can_be_kept_from_the_site(site):
    earlier = site.result_folder(900) / "files.zip"
    earlier.parent.mkdir(parents=True)
    earlier.write_text(INPUT)
    site.publish("sum", secret_problem())
    php = site.start(runners=1, mount=True, omegaup_outputs="no")
    run_id = php.submit(ECHO, problem="sum")
    all_that_contestants_get(site, run_id)
    assert sorted(path.name for path in site.result_folder(run_id).iterdir()) == ["details.json", "logs.txt.gz"]
    assert php.resource(run_id, "files.zip") == php.resource(900, "files.zip") == (404, b"")
    assert "files.zip" in site.grader.list("runs/1")


def leave_details(site, run_id, text):
    path = site.result_folder(run_id) / "details.json"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    path.chmod(0o640)
    return path


def test_full_result_that_is_already_in_the_folder_is_filtered_as_it_is_served(site):
    leave_details(site, 1, json.dumps(full_result()))
    leave_details(site, 2, json.dumps(full_result())[:-9])
    php = site.start()
    assert json.loads(php.resource(1, "details.json")[1]) == graded("WA", {"hard": (0, ["WA"])}, score_exact="0/1")
    status, refusal = php.resource(2, "details.json")
    assert status == 500 and b"Rejudge run 2" in refusal and ANSWER.encode() not in refusal
    assert php.resource(3, "details.json") == (404, b"")


def test_manuals_recipe_cleans_the_full_results_and_nothing_else(site):
    [recipe] = re.findall(r"```bash\n(grep .*?)```", (ROOT / "docs/omegaup.md").read_text(), re.S)
    exact = {"score_exact": "0/1", "groups": None}
    leaky = [full_result(), full_result(compile_error="Main:\nwarning"),
             {"verdict": "JE", "judge_error": ANSWER, **exact},
             {"verdict": "CE", "compile_error": f"validator:\n{ANSWER}", **exact}]
    harmless = [{"verdict": "CE", "compile_error": 'Main:\n"message": 1', **exact},
                {"verdict": "CE", "compile_error": "validator:\nthe old grader's", "groups": None}]
    paths = [leave_details(site, run_id, json.dumps(result, separators=(",", ":")))
             for run_id, result in enumerate(leaky + harmless, 1)]
    php = site.start()
    served = [json.loads(php.resource(run_id, "details.json")[1]) for run_id in range(1, len(leaky) + 1)]

    def clean():
        return subprocess.run(["bash", "-c", recipe], env={**os.environ, "GRADE": str(site.folder / "old/grade")},
                              capture_output=True, text=True, check=True).stdout.splitlines()

    assert sorted(clean()) == sorted(map(str, paths[:len(leaky)]))
    assert [json.loads(path.read_text()) for path in paths] == served + harmless
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o640}
    assert clean() == []
