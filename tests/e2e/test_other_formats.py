"""Packages for Polygon, CMS, Terry, DMOJ and Hydro, and plain folders under other names."""
import contextlib

import pytest

from authoring import Desk
from crews import Embedded, Remote
from grader import Grader
from harness import gradefs, write_tree
from judging import cases, judge, verdicts, zipped
from other_packages import (CMS_CHECKER, CMS_MANAGER, DMOJ, DMOJ_MODULE, DOUBLE, ECHO_ARGUMENT, HYDRO, SAMPLES,
                            SIGNATURE, SQUARE, STREAMS, TERRY, TESTLIB_CHECKER, TESTLIB_INTERACTOR, cms, group, pairs,
                            polygon)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def marks(results):
    return {name: (row["verdict"], round(row["score"], 4)) for name, row in results.items()}


def answering(*outputs):
    """A program that prints the Nth of these for the input N. It is in C, which starts quickly."""
    listed = ", ".join(f'"{output}"' for output in outputs)
    return f'#include <stdio.h>\nint main() {{ int n; scanf("%d", &n); puts((char *[]){{{listed}}}[n - 1]); }}\n'


def changed(files, name, old, new):
    assert old in files[name]
    return {**files, name: files[name].replace(old, new, 1)}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for name, sample in SAMPLES.items():
        write_tree(folder / name, sample.files)
    write_tree(folder / "signature", SIGNATURE)
    return folder


@pytest.mark.parametrize("kind", [Embedded, Remote])
def test_each_format_and_convention_is_graded_by_a_graders_runners(tmp_path, samples, kind):
    with contextlib.ExitStack() as stack:
        g = kind(stack, tmp_path, problems=samples).g
        for name, sample in SAMPLES.items():
            g.submit(f"{name}.right.py", sample.right)
            g.submit(f"{name}.wrong.py", sample.wrong)
        got = {name: [g.wait(f"{name}.{label}.py").split()[0] for label in ("right", "wrong")] for name in SAMPLES}
        g.submit("signature.c", "number twice(number n) { return 2 * n; }\n")
        assert g.wait("signature.c").split()[0] == "AC"
    assert got == dict.fromkeys(SAMPLES, ["AC", "WA"])


def test_run_waits_for_a_runner_that_has_what_its_format_needs(tmp_path, samples):
    needy = {name: sample.word for name, sample in SAMPLES.items() if sample.word}
    with Grader(tmp_path, problems=samples, runners=0) as g:
        (g / "runners/old").mkdir()
        for number, (name, word) in enumerate(needy.items(), 1):
            g.submit(f"{name}.py", DOUBLE)
            words = {"submission-limits", "include", "defines", "group-rules", "named-files", "lines", "testlib", "cms",
                     "terry", "dmoj", "validator-data"}
            (g / "runners/old/features").write_text(" ".join(words - {word}))
            assert g.read(f"runs/{number}/state") == f"waiting: no runner has the feature {word}\n"


@pytest.mark.parametrize("name", ["polygon", "interactor", "files", "manager", "module", "terry"])
def test_version_is_a_package_with_the_same_settings(desk, name):
    version = desk.version(SAMPLES[name].files)
    assert desk.version(version.folder).settings == version.settings


def test_testlib_status_and_points_give_each_cases_verdict(tmp_path):
    said = {"2": ("AC", 1), "5": ("WA", 0), "exit 2": ("WA", 0), "exit 3 FAIL": ("VE", 0), "exit 9": ("VE", 0),
            "exit 7 points 2.5 fair": ("PA", 0.25), "exit 7 points 10": ("AC", 1), "exit 7 points 11": ("VE", 0),
            "exit 7": ("VE", 0), "exit 1 partially correct (1)": ("PA", 0.1), "exit 0 partially correct (0)": ("WA", 0),
            "exit 1 Traceback (most recent call last):": ("VE", 0)}
    results = judge(tmp_path, {"a.c": answering(*said)}, problem=polygon(['points="10"'] * len(said)))
    assert [(case["verdict"], case["score"]) for case in cases(results["a.c"]).values()] == list(said.values())


def test_polygon_group_counts_once_and_only_after_those_that_it_depends_on(tmp_path):
    files = polygon(['group="last" points="50"', 'group="sample"', 'group="each" points="5"',
                     'group="each" points="15"', 'group="whole" points="30"', 'group="whole"'],
                    group("sample", 0) + group("each", 0, "each-test") + group("whole", 30, after=["sample"])
                    + group("last", 50, after=["whole"]))
    sources = {"sample.c": answering(2, 0, 6, 8, 10, 12), "each.c": answering(2, 4, 0, 8, 10, 12),
               "whole.c": answering(2, 4, 6, 8, 10, "exit 7 points 15")}
    results = judge(tmp_path, sources, problem=files)
    assert marks(results) == {"sample.c": ("PA", 0.2), "each.c": ("PA", 0.95), "whole.c": ("PA", 0.85)}
    assert [name for name, case in cases(results["sample.c"]).items() if case.get("skipped")] == ["05", "06", "01"]


def test_polygon_problem_without_points_ends_at_its_first_failure(tmp_path):
    results = judge(tmp_path, {"a.c": answering(2, 0, 6)}, problem=polygon(['group="a"', 'group="b"', 'group="a"']))
    assert marks(results) == {"a.c": ("WA", 0)} and cases(results["a.c"])["03"]["skipped"]


def test_polygon_points_may_be_percent_or_left_to_the_checker(tmp_path):
    percent = polygon(['points="4"'], judging='treat-points-from-checker-as-percent="true"')
    assert marks(judge(tmp_path / "1", {"a.c": answering("exit 7 points 30")}, problem=percent)) == {"a.c": ("PA", 0.3)}
    open_ended = polygon(['points="0.0"'] * 2)
    open_ended |= {"tests/01.a": "exit 7 points 10\n", "tests/02.a": "exit 7 points 30\n"}
    results = judge(tmp_path / "2", {"a.c": answering("exit 7 points 10", "exit 7 points 10")}, problem=open_ended)
    assert marks(results) == {"a.c": ("PA", 0.5)}


def test_generated_tests_follow_the_generator_its_header_and_its_arguments(desk):
    files = polygon(['cmd="gen 3"', 'cmd="gen 4 file" from-file="b"'])
    files |= {"files/gen.py": "import sys\nfrom shift import BY\nn = int(sys.argv[1]) + BY\n"
                              "print(n, file=open('b', 'w') if sys.argv[2:] else sys.stdout)\n",
              "files/shift.py": "BY = 0\n"}
    made = []
    for package in files, {**files, "files/shift.py": "BY = 10\n"}, changed(files, "problem.xml", "gen 3", "gen 5"):
        (folder,), _ = desk.load(package, [], 0)
        made.append([int((folder / "cases" / name).read_text()) for name in ("01.in", "01.out", "02.in", "02.out")])
    assert made == [[3, 6, 4, 8], [13, 26, 14, 28], [5, 10, 4, 8]]


def test_verify_expects_what_polygons_tags_say(desk):
    solutions = [("wa.py", "wrong-answer", SQUARE), ("crash.py", "rejected", "1 / 0\n"),
                 ("fine.py", "time-limit-exceeded", DOUBLE), ("idle.py", "do-not-run", DOUBLE)]
    rows = desk.verify(polygon([""], solutions=solutions), status=1)
    assert {name: row["status"] for name, row in rows.items()} == {
        "main.py": "passed", "wa.py": "passed", "crash.py": "passed", "fine.py": "failed", "idle.py": "skipped"}


def test_interactor_rejects_by_itself_and_the_checker_judges_what_it_accepts(tmp_path):
    sources = {"words.py": "input(); print('six')\n", "seven.py": "input(); print(7)\n", "crash.py": "1 / 0\n"}
    results = judge(tmp_path, sources, problem=SAMPLES["interactor"].files)
    assert verdicts(results) == {"words.py": "WA", "seven.py": "WA", "crash.py": "RTE"}
    statuses = [cases(results[name])["01"]["individual_meta"]["validator"]["exit_status"] for name in list(sources)[:2]]
    assert statuses == [2, 1]


GRADER_C = '#include <stdio.h>\n#include "double.h"\n#ifndef EVAL\n#error\n#endif\n' \
           'int main() { int n; scanf("%d", &n); printf("%d", twice(n)); }\n'


def test_polygon_resource_for_solutions_is_compiled_with_them(tmp_path):
    resource = ('<file path="files/grader.c" for-types="c.*"><assets><asset name="solution"/></assets></file>')
    files = polygon([""], resources=resource)
    files["files/grader.c"] = '#include <stdio.h>\nint twice(int);\nint main() { printf("%d", twice(1)); }\n'
    assert verdicts(judge(tmp_path, {"a.c": "int twice(int n) { return 2 * n; }\n"}, problem=files)) == {"a.c": "AC"}


def test_cms_task_is_generated_from_gen_and_its_solution_with_the_grader(desk, tmp_path):
    files = cms(STREAMS, 0, gen__generatore_py=ECHO_ARGUMENT,
                gen__GEN="# ST: 30\n#COPY: testo/a.txt\n#ST: 70\n2 # two\n3\n")
    files |= {"testo/a.txt": "1\n", "sol/grader.c": GRADER_C, "sol/double.h": "int twice(int);\n",
              "sol/soluzione.c": "int twice(int n) { return n + n; }\n", "sol/slow.c": ""}
    sources = {"a.c": '#include "double.h"\nint twice(int n) { return n < 3 ? 2 * n : 0; }\n', "a.py": DOUBLE}
    assert marks(judge(tmp_path, sources, problem=files)) == {"a.c": ("PA", 0.3), "a.py": ("CE", 0)}
    assert {name: row["status"] for name, row in desk.verify(files).items()} == {
        "soluzione.c": "passed", "slow.c": "skipped"}


def test_cases_gen_names_its_generators(desk):
    listed = (": GEN default gen/a.py N\n: GEN next gen/b.py\n: CONSTRAINT $N < 9\n: SUBTASK 40 small\n1\n"
              ": RUN next 1\n: SUBTASK 60\n: GEN next\n5\n")
    files = cms(STREAMS, 0, gen__a_py=ECHO_ARGUMENT, gen__b_py="import sys\nprint(int(sys.argv[1]) + 1)\n",
                sol__solution_py=DOUBLE) | {"gen/cases.gen": listed}
    version = desk.version(files)
    assert version.weights == {"000": 20, "001": 20, "002": 60}
    assert [version.read(f"cases/{name}.out") for name in version.weights] == [b"2\n", b"4\n", b"12\n"]


@pytest.mark.parametrize("kind, parameters, score", [
    ("Sum", "2", 0.5), ("GroupMin", "[[60, 2], [40, 1]]", 0.4), ("GroupMul", "[[60, 2], [40, 1]]", 0.325),
    ("GroupThreshold", "[[60, 2, 0.7], [40, 1, 0.25]]", 0.4), ("GroupMin", "[[20, '00[01]'], [80, '.*']]", 0.3)])
def test_cms_score_types(tmp_path, kind, parameters, score):
    files = cms(f"{STREAMS}n_input: 3\nscore_type: {kind}\nscore_type_parameters: {parameters}\n",
                cor__correttore_py=CMS_CHECKER, cor__correttore="\177ELF")
    results = judge(tmp_path, {"a.c": answering("score 0.5", "score 0.75", "score 0.25")}, problem=files)
    assert marks(results) == {"a.c": ("PA", score)}


def test_named_output_file_is_what_counts(tmp_path):
    results = judge(tmp_path, {"a.py": "print(2)\n", "b.py": DOUBLE}, problem=SAMPLES["files"].files)
    assert verdicts(results) == {"a.py": "WA", "b.py": "RTE"}
    assert cases(results["a.py"])["000"]["message"] == "The program did not write the file output.txt."


def test_output_only_task_takes_cms_names_and_no_programs(tmp_path):
    sources = {"a.zip": zipped({"output_000.txt": "2", "output1.txt": "4", "output_002.txt": "7"}), "a.py": DOUBLE}
    files = cms("n_input: 3\noutput_only: True\n")
    assert marks(judge(tmp_path, sources, problem=files)) == {"a.zip": ("PA", 0.6667), "a.py": ("CE", 0)}


def test_manager_without_a_stub_talks_to_standard_streams_and_a_failure_is_the_submissions(tmp_path):
    files = cms("n_input: 1\n", 1, check__manager_py=CMS_MANAGER)
    sources = {"right.py": DOUBLE, "silent.py": "pass\n", "late.py": DOUBLE + "import sys\nsys.stdout.flush()\n1 / 0\n"}
    assert verdicts(judge(tmp_path, sources, problem=files)) == {"right.py": "AC", "silent.py": "WA", "late.py": "RTE"}


SPACINGS = ["a b\nc\n", "a b \r\nc\n\n\n", "a  b\n c", "\na b\n\nc\n", "a\nb c\n", "A b\nc\n"]
SPACED = {f"{number}.{end}": text for number in range(1, 7) for end, text in (("in", ""), ("out", SPACINGS[0]))}


@pytest.mark.parametrize("files, accepted", [
    (cms(STREAMS + "n_input: 6\n", 6) | {f"output/output{n}.txt": SPACINGS[0] for n in range(6)}, "123"),
    ({**SPACED, "init.yml": "time_limit: 1\n"}, "1234"),
    ({**SPACED, "init.yml": "time_limit: 1\nchecker: identical\n"}, "1"),
    ({**SPACED, "config.yaml": "time: 1s\n"}, "124"),
], ids=["CMS", "DMOJ", "identical", "Hydro"])
def test_each_judge_compares_lines_in_its_own_way(desk, tmp_path, files, accepted):
    version = desk.version(files)
    outputs = zipped({f"{name}.out": text for name, text in zip(version.weights, SPACINGS)})
    result = judge(tmp_path, {"a.zip": outputs}, problem=files)["a.zip"]
    assert "".join(str(n) for n, case in enumerate(cases(result).values(), 1) if case["verdict"] == "AC") == accepted


def test_dmoj_batches_dependencies_and_pretests_from_an_archive(tmp_path):
    listed = """archive: data.zip
checker: {name: floats, args: {precision: 2}}
points: 20
test_cases:
- {in: a.in, out: a.out, points: 0}
- batched: [{in: b.in, out: b.out}, {in: c.in, out: c.out}]
- {points: 50, dependencies: [1], batched: [{in: d.in, out: d.out}]}
- {in: e.in, out: e.out, points: 30}
"""
    sources = {"close.c": answering(2.001, 4, 6, 8, 10.5), "batch.c": answering(2, 4, 0, 8, 10),
               "pretest.c": answering(0, 4, 6, 8, 10)}
    results = judge(tmp_path, sources, problem={"init.yml": listed, "data.zip": zipped(pairs("{}.{}", "abcde"))})
    assert marks(results) == {"close.c": ("PA", 0.7), "batch.c": ("PA", 0.3), "pretest.c": ("WA", 0)}


def test_dmoj_finds_cases_by_name_and_runs_generators_and_testlib_programs(desk, tmp_path):
    named = {**pairs("p.{}.{}", ["10", "2.1", "2.2", "1"]), "init.yml": "test_cases: {case_points: [1, 6, 3]}\n"}
    assert desk.version(named).weights == {"1": 1, "2.1": 3, "2.2": 3, "3": 3}
    assert "has no limits" in desk.attempt(named)[1]
    generated = {"gen.py": "import sys\nprint(sys.argv[1])\nprint(2 * int(sys.argv[1]), file=sys.stderr)\n",
                 "c.py": TESTLIB_CHECKER,
                 "init.yml": "generator: gen.py\nchecker: {name: bridged, args: {files: c.py, type: testlib}}\n"
                             "points: 4\ntest_cases: [generator_args: [1], generator_args: [2]]\n"}
    assert marks(judge(tmp_path / "1", {"a.c": answering(2, "exit 7 points 1")}, problem=generated)) == {
        "a.c": ("PA", 0.625)}
    talking = {"1.in": "1\n", "i.py": TESTLIB_INTERACTOR, "init.yml": "interactive: {files: i.py, type: testlib}\n"}
    assert marks(judge(tmp_path / "2", {"a.py": DOUBLE, "b.py": "print('x')\n"}, problem=talking)) == {
        "a.py": ("AC", 1), "b.py": ("WA", 0)}


def test_hydro_subtasks_share_what_is_left_and_wait_for_full_marks(tmp_path):
    files = changed(HYDRO, "testdata/config.yaml", "time:", "checker_type: testlib\nchecker: c.py\ntime:")
    files["testdata/c.py"] = TESTLIB_CHECKER
    sources = {"sum.c": answering(0, 4, "exit 7 points 55"), "if.c": answering(2, "exit 7 points 0.5", 6)}
    assert marks(judge(tmp_path, sources, problem=files)) == {"sum.c": ("PA", 0.56), "if.c": ("PA", 0.2)}


def test_hydro_finds_cases_and_subtasks_by_name(desk):
    assert desk.version({**pairs("a{}.{}", [1, 2, 10]), "config.yaml": "time: 2s\n"}).weights == {
        "1.1": 33, "1.2": 33, "1.3": 34}
    version = desk.version({**pairs("{}.{}", ["1-1", "1-2", "2-1"]), "config.yaml": "filename: a\nmemory: 64m\n"})
    assert version.weights == {"1.1": 25, "1.2": 25, "2.1": 50} and version.groups["1"]["Policy"] == "min"
    assert (version.settings["InputFile"], version.settings["Limits"]["MemoryLimit"]) == ("a.in", 64 << 20)


@pytest.mark.parametrize("given, expected", [
    ("input{}.txt", "output{}.txt"), ("I.{}", "O.{}"), ("tests/{}", "tests/{}.a"), ("in_{}", "ans_{}"),
    ("input/input{}.txt", "output/output{}.txt")])
def test_other_usual_names_give_the_same_version_as_in_and_out(desk, given, expected):
    usual = pairs("{}.{}", ["01", "02"])
    files = {(given if name.endswith("in") else expected).format(name[:2]): text for name, text in usual.items()}
    assert desk.attempt(files) == (desk.version(usual).name, "")


def test_trial_run_beside_a_package_does_not_take_its_place(desk):
    inner = pairs("p/{}.{}", "ab")
    assert desk.version({**inner, "input1.txt": "1", "output1.txt": "2"}).name == desk.version(inner).name


POLYGON = polygon(['group="a"', 'group="b"'], group("a", 40) + group("b", 60, after="a"))
CMS = cms("n_input: 3\n")
REFUSED = {
    "not XML": ({**POLYGON, "problem.xml": "<problem>\n<a>"}, "not valid XML at line 2"),
    "path outside": (changed(POLYGON, "problem.xml", "tests/%02d<", "../%02d<"), "Give a path inside the package"),
    "pattern for printf": (changed(POLYGON, "problem.xml", "tests/%02d<", "%s%n<"), "a path with one number"),
    "count": (changed(POLYGON, "problem.xml", "count>2", "count>3"), "<test-count> is 3"),
    "two runs": (changed(POLYGON, "problem.xml", "<judging ", '<judging run-count="2"'), "support a run-count"),
    "circle": (polygon(['group="a"', 'group="b"'], group("a", 1, after="b") + group("b", 1, after="a")), "in turn"),
    "group with no tests": (polygon(['group="a"'], group("a", 1) + group("b", 1)), "has points but no tests"),
    "no testlib": ({**changed(POLYGON, "problem.xml", "files/check.py", "files/check.cpp"),
                    "files/check.cpp": "#include <testlib.h>\n"}, "testlib.h, which is not beside it"),
    "generator fails": ({**polygon(['cmd="gen 1"']), "files/gen.py": "exit(4)\n"},
                        "files/gen.py cannot generate the input of case 01. It exited with status 4"),
    "Python 2": ({**polygon(['cmd="gen 1"']), "files/gen.py": "print 1\n"}, "Python 2"),
    "only a binary": ({**CMS, "check/checker": "\177ELF"}, "check/checker is a binary"),
    "case beyond n_input": (cms("n_input: 2\n"), "input/input2.txt would be left out"),
    "missing case": (cms("n_input: 4\n"), "output/output3.txt is missing"),
    "GEN disagrees": ({**CMS, "gen/GEN": "1\n2\n"}, "n_input is 3, but gen/GEN has 2"),
    "STDEP": ({**CMS, "gen/GEN": "#ST: 100\n#STDEP: a\n"}, "gen/GEN line 2: gradefs does not support #STDEP"),
    "score type": (cms("n_input: 3\nscore_type: Odd\nscore_type_parameters: 1\n"), "support a score_type"),
    "some outputs": (cms("n_input: 3\noutput_only_testcases: 1\n"), 'support "output_only_testcases"'),
    "Terry's generator": ({"task.yaml": "max_score: 1", "managers/checker.py": ""}, "needs managers/generator.EXT"),
    "Terry's points": (changed(TERRY, "task.yaml", "max_score: 12", ""), "needs a max_score"),
    "Terry's helper": ({**TERRY, "managers/solution.cpp": ""}, "support a solution for Terry's checker to run"),
    "DMOJ's own checker": (changed(DMOJ, "init.yml", "time", "checker: sorted\ntime"), 'support the checker "sorted"'),
    "args of a module": (changed(DMOJ_MODULE, "init.yml", "mine.py", "{name: mine.py, args: {a: 1}}"), "support args"),
    "DMOJ's grader": (changed(DMOJ, "init.yml", "time", "custom_judge: j.py\ntime"), 'support "custom_judge"'),
    "signature with main": (changed(SIGNATURE, "init.yml", "{", "{allow_main: true, "), 'support "allow_main"'),
    "signature with no header": (changed(SIGNATURE, "init.yml", ", header: twice.h", ""), "must be like {entry"),
    "signature's header": (changed(SIGNATURE, "init.yml", "twice.h", "a/twice.h"), "not a plain name"),
    "checker of one case": (changed(DMOJ, "init.yml", "points: 10", "checker: floats"), '"checker" for a single'),
    "case left in the archive": ({"init.yml": "archive: d.zip\ntest_cases: [{in: a.in, out: a.out, points: 1}]\n",
                                  "d.zip": zipped(pairs("{}.{}", "ab"))}, "d.zip/b.in would be left out"),
    "Hydro's limits": (changed(HYDRO, "testdata/config.yaml", "id: 2", "id: 2, time: 9s"), "differs between cases"),
    "Hydro's checker": (changed(HYDRO, "testdata/config.yaml", "time", "checker_type: lemon\ntime"), '"lemon"'),
    "output with no input": ({"I.1": "1", "O.1": "2", "O.2": "4"}, "O.2 has no input"),
    "input with no output": ({"01": "1", "01.a": "2", "02": "2"}, "02 has no expected output"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_what_is_wrong_or_not_supported_is_refused_by_name(desk, fault):
    files, cause = REFUSED[fault]
    assert cause in desk.refusal(files)


def test_cms_generator_may_read_the_statement_and_the_solution_may_know_only_streams(desk):
    task = {**cms(count=0, sol__solution_py=DOUBLE, gen__generator_py="print(open('testo/it.tex').read())\n"),
            "gen/GEN": "1\n", "testo/it.tex": "21"}
    assert desk.version(task).read("cases/000.out") == b"42\n"
    assert "fails with output.txt" in desk.attempt(task)[1]
    assert "did not write the file" in desk.refusal({**task, "sol/solution.py": "pass\n"})


def test_cms_generator_that_is_a_link_to_echo_makes_each_line_an_input(desk):
    task = desk.write({**cms(STREAMS, 0, sol__solution_py="print(len(input()))\n"), "gen/GEN": "-3   4 # two\n5\n"})
    (task / "gen/generatore.sh").symlink_to("/bin/echo")
    (folder,), _ = desk.load(task, (), 0)
    made = [(folder / "cases" / name).read_text() for name in ("000.in", "000.out", "001.in")]
    assert made == ["-3 4\n", "4\n", "5\n"]
    (task / "gen/GEN").write_text("-3 4\n6\n")
    (folder,), _ = desk.load(task, (), 0)
    assert (folder / "cases/001.in").read_text() == "6\n"
    (task / "gen/GEN").write_text("-n 4\n")
    assert "options for a generator that is echo" in desk.refusal(task)


def test_terry_task_scores_the_mean_of_three_seeds_and_a_failed_checker_is_ve(tmp_path):
    def saying(*answers):
        return f"print({answers!r}[int(input()) - 1])\n"

    half = r"""{"score": 0.5, "feedback": {"cases": [{"correct": true}, {"correct": false, "message": "odd\u0000"}]}}"""
    sources = {"fair.py": saying("2", half, "7"), "failed.py": saying('{"score": 1, "crash": 1}', "{", ""),
               "senseless.py": saying('{"score": 1.5}', '{"score": "1"}', '{"score": NaN}')}
    results = judge(tmp_path, sources, problem=TERRY)
    assert marks(results) == {"fair.py": ("PA", 0.5), "failed.py": ("VE", 0), "senseless.py": ("VE", 0)}
    assert cases(results["fair.py"])["2"]["message"] == "Case #2: odd"
    for name in ("failed.py", "senseless.py"):
        assert [case["verdict"] for case in cases(results[name]).values()] == ["VE"] * 3


def test_terry_task_is_verified_by_its_solution_and_validator(desk):
    task = {**TERRY, "solutions/solution.py": DOUBLE, "managers/validator.py": "assert int(input()) <= 3\n"}
    assert desk.version(task).weights == {"1": 4, "2": 4, "3": 4}
    gradefs("verify", desk.write(task))
    gradefs("verify", desk.write({**task, "solutions/solution.py": SQUARE}), status=1)
    gradefs("verify", desk.write(changed(task, "managers/validator.py", "3", "2")), status=1)


def test_dmoj_signature_grader_gives_the_submission_its_header_and_sets_its_main_aside(tmp_path):
    right = "static int n = 2;\nnumber twice(number x) { return n * x; }\n"
    sources = {"bare.c": right, "main.cpp": f'\ufeff#include "twice.h"\n{right}int main() {{ return 1; }}\n',
               "wrong.c": right.replace("2", "3"), "whole.c": answering(2, 4, 6), "other.py": DOUBLE}
    assert verdicts(judge(tmp_path, sources, problem=SIGNATURE)) == {
        "bare.c": "AC", "main.cpp": "AC", "wrong.c": "WA", "whole.c": "CE", "other.py": "CE"}


def test_dmoj_checker_in_python_gives_points_and_is_ve_if_it_needs_what_only_dmoj_has(tmp_path):
    failures = {"crash": "1 / 0", "greedy": "CheckerResult(True, 99)", "position": "more.get('case_position') == 0",
                "time": "more['execution_time'] < 1", "import": "__import__('dmoj.checkers')"}
    sources = {f"{name}.py": f"print({text!r})\n" for name, text in failures.items()}
    sources |= {"half.py": DOUBLE + "# long\n", "bytes.py": "open(1, 'wb').write(bytes([255]))\n"}
    results = judge(tmp_path, sources, problem=DMOJ_MODULE)
    assert marks(results) == {"half.py": ("PA", 0.5), "bytes.py": ("WA", 0),
                              **{f"{name}.py": ("VE", 0) for name in failures}}
    assert "too long" in cases(results["half.py"])["1"]["message"]
    assert '"case_position"' in cases(results["position.py"])["1"]["message"]
