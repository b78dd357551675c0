"""Every key of an ICPC package is used, harmless or named; and what it asks of a submission is enforced."""
import json
import shutil

import pytest

from authoring import Desk
from harness import write_tree
from judging import cases, judge, verdicts

TIMED = "limits:\n  time_limit: 5\n"
FINAL = "problem_format_version: 2025-09\n"
ECHO = "print(input())\n"
WRITES_SCORE = "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write(input())\nsys.exit(42)\n"


def data(**values):
    """Cases whose answer is their input. In a name, __ is a slash."""
    return {f"data/{name.replace('__', '/')}.{end}": f"{value}\n"
            for name, value in values.items() for end in ("in", "ans")}


BASIC = {**data(secret__1=1), "problem.yaml": TIMED}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def marks(folder, problem, *sources):
    results = judge(folder, {f"{index}.py": source for index, source in enumerate(sources)}, problem=problem)
    return [(results[name]["verdict"], results[name]["score"]) for name in sorted(results)]


def test_submission_in_another_language_or_too_long_is_ce_with_the_reason(tmp_path):
    problem = {**BASIC, "problem.yaml": FINAL + "languages: [python3, kotlin]\n" + TIMED + "  code: 1\n"}
    full = ECHO + "#" * (1024 - len(ECHO))
    sources = {"full.py": full, "long.py": full + "#", "other.c": "int main(void) {}\n", "a.cat": "1\n"}
    results = judge(tmp_path, sources, problem=problem)
    assert verdicts(results) == {"full.py": "AC", "long.py": "CE", "other.c": "CE", "a.cat": "CE"}
    assert "1025 bytes" in results["long.py"]["compile_error"]
    assert "Use one of: py, kt" in results["other.c"]["compile_error"]


def test_grader_enforces_the_languages_and_keeps_shared_points(mounted, tmp_path):
    g = mounted(runners=1)
    problem = scored_by_validator("range: 0 100\n", secret__1=70, secret__2=30)
    problem["problem.yaml"] += "languages: python3\n"
    shutil.copy(shutil.make_archive(tmp_path / "echo", "zip", write_tree(tmp_path / "files", problem)), g / "problems")
    assert g.wait("echo.zip").startswith("INSTALLED")
    (g / "queue/new/echo.c").write_text("int main(void) {}\n")
    assert g.wait("echo.c").startswith("CE") and "does not accept the language" in g.read("runs/1/report.txt")
    (g / "queue/new/echo.py").write_text(ECHO)
    assert g.wait("echo.py").startswith("AC")


def test_inline_case_with_a_misnamed_text_is_refused(idle):
    request = {"language": "py3", "source": ECHO, "input": {"cases": {"a": {"in": "1", "output": "1"}}}}
    (idle / "queue/new/a.json").write_text(json.dumps(request))
    assert idle.wait("a.json").startswith("REJECTED") and '"output"' in idle.read("queue/rejected/a.json")


def test_constants_are_replaced_in_the_validator_its_arguments_and_solutions_but_not_in_cases(desk):
    files = {**data(secret__1="{{word}}"),
             "problem.yaml": FINAL + TIMED + "constants:\n  word: yes\n  n: {value: 7, tex: seven}\n",
             "data/secret/test_group.yaml": "args: []\noutput_validator_args: [{{n}}, '{{n.tex}}']\n",
             "output_validator/word.txt": "{{word}} {{other}}",
             "output_validator/v.py": "import sys\nassert sys.argv[4:] == ['{{n.value}}', 'seven'] == ['7', 'seven']\n"
                                      "assert open(sys.argv[1]).read(2) == '{' * 2\n"
                                      "sys.exit(42 if input() == open('word.txt').read() else 43)\n",
             "submissions/accepted/a.py": "print('{{word}}', '{{other}}')\n"}
    assert desk.verify(files)["accepted/a.py"]["verdict"] == "AC"
    assert desk.version(files).read("validator/word.txt") == b"yes {{other}}"
    files["problem.yaml"] = files["problem.yaml"].replace("yes", "no")
    assert desk.verify(files)["accepted/a.py"]["verdict"] == "AC"  # not by a cached version with the old constant


def test_folder_without_test_group_yaml_is_no_group(tmp_path):
    problem = {**data(secret__a__1=1, secret__b__2=2, secret__b__c__3=3, secret__4=4),
               "problem.yaml": FINAL + TIMED + "type: scoring\n"}
    assert marks(tmp_path, problem, "n = int(input())\nprint(n * (n != 2))\n") == [("PA", 0.75)]


@pytest.mark.parametrize("flags, verdict", [("{name: v, flags: loose}", "AC"), ("{flags: [loose]}", "AC"), ("v", "WA")])
def test_validators_flags_may_be_a_map_with_its_name(tmp_path, flags, verdict):
    problem = {**BASIC, "problem.yaml": TIMED + "validation: custom\n",
               "data/testdata.yaml": "output_validator_args: [strict]\n",
               "data/secret/testdata.yaml": f"output_validator_flags: {flags}\n",
               "output_validators/v.py": "import sys\nsys.exit({('loose',): 42, (): 43}[tuple(sys.argv[4:])])\n"}
    assert marks(tmp_path, problem, ECHO)[0][0] == verdict


def scored_by_validator(settings, **values):
    return {**data(**values), "problem.yaml": TIMED + "type: scoring\nvalidation: custom score\n",
            "data/testdata.yaml": settings, "output_validators/v.py": WRITES_SCORE}


def test_cases_share_their_folders_range_unevenly(tmp_path):
    problem = scored_by_validator("range: 0 100\n", sample__1=0, secret__1=70, secret__2=20, secret__3=10)
    assert marks(tmp_path, problem, ECHO, "print(max(0, int(input()) - 10))\n") == [("AC", 1), ("PA", 0.7)]
    result = judge(tmp_path, {"a.py": ECHO}, problem=problem)["a.py"]
    assert [round(case["contest_score"] / result["max_score"], 6) for case in cases(result).values()] == [0, .7, .2, .1]


def test_scores_beyond_the_range_are_the_problems_fault(tmp_path):
    problem = scored_by_validator("range: 0 100\non_reject: continue\n", secret__1=70, secret__2=30)
    results = judge(tmp_path, {"sum.py": "print(60)\n", "one.py": "print(101)\n", "minus.py": "print(-1)\n"},
                    problem=problem, status=4)
    assert verdicts(results) == {"sum.py": "JE", "one.py": "VE", "minus.py": "VE"}
    assert "range" in results["sum.py"]["judge_error"]
    assert "101" in cases(results["one.py"])["secret.1"]["message"]


def test_score_that_the_problem_does_not_ask_for_is_ve(tmp_path):
    problem = scored_by_validator("", secret__1="0.5")
    problem["problem.yaml"] = TIMED + "type: scoring\nvalidation: custom\n"
    result = judge(tmp_path, {"a.py": ECHO}, problem=problem)["a.py"]
    assert result["verdict"] == "VE" and "custom score" in cases(result)["secret.1"]["message"]


def test_feedback_files_that_the_format_forbids_are_ve(tmp_path):
    validator = ("import sys\nfor name, text in eval(input()).items():\n"
                 "    open(sys.argv[3] + name, 'w').write(text)\nexit(42)\n")
    written = {"half": {"score_multiplier.txt": "0.5"}, "high": {"score_multiplier.txt": "2"},
               "both": {"score_multiplier.txt": "1", "score.txt": "1"}, "again": {"nextpass.in": "1"},
               "rounded": {"score.txt": "20.001"}}
    problem = {**data(**{f"secret__{name}": files for name, files in written.items()}),
               "problem.yaml": FINAL + TIMED + "type: scoring\n", "output_validator/v.py": validator}
    assert verdicts(cases(judge(tmp_path, {"a.py": ECHO}, problem=problem)["a.py"])) == {
        "secret.half": "PA", "secret.high": "VE", "secret.both": "VE", "secret.again": "VE", "secret.rounded": "AC"}


def test_last_of_the_graders_modes_holds(desk):
    files = {**data(secret__1=1, secret__2=2), "problem.yaml": TIMED + "type: scoring\n",
             "data/secret/testdata.yaml": "grader_flags: min sum\n"}
    assert desk.version(files).groups["secret"]["Policy"] == "each"


def test_sound_package_gets_no_warning(desk):
    files = {**BASIC, ".timelimit": "5.0\n", "data/secret/1.yaml": "hint: Think\ndescription: Easy\nargs: []\n",
             "domjudge-problem.ini": "; exported\nname='A b'\ntimelimit='5'\ncolor='#fff'\nspecial_compare='compare'\n",
             "data/secret/test_group.yaml": "input_validator_args: {v: [a]}\nfull_feedback: true\nrequire_pass: []\n",
             "problem.yaml": FINAL + "name: {en: A}\nuuid: 1\ncredits: Made Up\nlicense: cc0\nlanguages: all\n"
                                     "keywords: [a]\n" + TIMED + "  time_multipliers: {time_limit_to_tle: 2}\n"}
    version, message = desk.attempt(files)
    assert version == desk.version(BASIC).name and "warning" not in message.lower()


def yaml(text):
    return {"problem.yaml": TIMED + text}


def group(text, head=""):
    return {**yaml(head), "data/secret/test_group.yaml": text}


WARNED = {
    "two time limits": ({".timelimit": "7\n"}, ".timelimit gives the time limit as 7, but problem.yaml as 5"),
    "third time limit": ({"domjudge-problem.ini": "timelimit=7\n"}, "domjudge-problem.ini gives the time limit as 7"),
    "key of the ini": ({"domjudge-problem.ini": "memlimit=7\n"}, "memlimit"),
    "key at the top": (yaml("checker: float\n"), "checker"),
    "key of the limits": (yaml("  stack: 8\n"), "stack"),
    "key of a case": ({"data/secret/1.yaml": "weight: 3\n"}, "weight"),
    "unknown version": (yaml("problem_format_version: 2031-01\n"), "2031-01"),
    "unknown language": (yaml("languages: [cpp, cobol]\n"), "cobol"),
    "compiler's time": (yaml("  compilation_time: 9999\n"), "compilation_time"),
    "points when pass-fail": (group("max_score: 30\n"), "max_score has no effect"),
    "later keys in legacy": (group("max_score: 30\n", "type: scoring\n"), "max_score has no effect"),
    "groups that fall short": ({**yaml(FINAL + "type: scoring\n"), "data/secret/1.in": None, "data/secret/1.ans": None,
                                **data(secret__a__1=1), "data/secret/a/test_group.yaml": "max_score: 30\n"},
                               "worth 30"),
    "no answer": ({**yaml(FINAL), "output_validator/v.py": "exit(42)\n", "data/secret/2.in": "1\n"}, "no .ans for"),
}

REFUSED = {
    "checker on the server": ({"domjudge-problem.ini": "special_compare='float'\n"}, "special_compare"),
    "runner on the server": ({"domjudge-problem.ini": "SPECIAL_RUN = guess\r\n"}, "special_run"),
    "no known language": (yaml("languages: cobol\n"), "languages names none"),
    "limit of nothing": (yaml("  memory: 0\n"), "memory is 0"),
    "arguments": (group("args: {n: 1}\n"), "args must be words"),
    "unknown choice": (group("on_reject: carry-on\n"), '"carry-on" is an unknown on_reject'),
    "unknown grader flag": (group("grader_flags: mean\n"), '"mean" is an unknown grader_flags'),
    "another validator's flags": (group("output_validator_flags: {name: w, flags: a}\n"), 'validator "w"'),
    "flags by validator": (group("output_validator_args: {w: [a]}\n"), '"name" and "flags"'),
    "constant without a value": (yaml("constants: {n: {tex: a}}\n"), 'constant "n"'),
    "lost test_group.yaml": ({**yaml(FINAL + "type: scoring\n"), **data(secret__a__1=1, secret__b__1=1),
                              "data/secret/a/test_group.yaml": "max_score: 30\n"}, "secret.b has no test_group.yaml"),
}


@pytest.mark.parametrize("fault", WARNED)
def test_what_has_no_effect_is_named_in_a_warning(desk, fault):
    files, cause = WARNED[fault]
    version, message = desk.attempt({name: text for name, text in {**BASIC, **files}.items() if text is not None})
    assert version and cause in message


@pytest.mark.parametrize("fault", REFUSED)
def test_what_would_be_misjudged_is_refused(desk, fault):
    files, cause = REFUSED[fault]
    assert cause in desk.refusal({**BASIC, **files})


@pytest.mark.parametrize("settings, key", [
    ({"Checker": "a"}, "Checker"), ({"Limits": {"Stack": 1}}, "Stack"), ({"Validator": {"Epsilon": 1}}, "Epsilon"),
    ({"Validator": {"Flags": ["case_sensitive"]}}, "Flags"), ({"Validator": {"Tolerance": 0.1}}, "Tolerance"),
    ({"Validator": {"Files": ["a.h"]}}, "Files"), ({"misc": {"languages": "java"}}, "languages"),
    ({"Cases": [{"Name": "1", "Cases": [{"Name": "1", "Points": 5}]}]}, "Points")])
def test_key_of_settings_json_without_effect_is_named(desk, settings, key):
    version, message = desk.attempt({"1.in": "1\n", "1.out": "1\n", "settings.json": json.dumps(settings)})
    assert version and f'"{key}"' in message


def test_only_omegaups_packages_are_found_to_be_slow(desk):
    def many(folder, answer):
        return {f"{folder}{number}.{end}": "1\n" for number in range(30) for end in ("in", answer)}
    assert desk.version(many("cases/", "out")).settings["Slow"]
    assert not desk.version(many("", "out")).settings["Slow"]
    assert not desk.version({**many("data/secret/", "ans"), "problem.yaml": TIMED}).settings["Slow"]
    assert desk.version({**many("", "out"), "settings.json": '{"Slow": true}'}).settings["Slow"]
