"""omegaUp packages and plain folders, as folders and as archives: what they become, and which are refused."""
import io
import json
import os
import stat
import tarfile
import zipfile

import pytest

from authoring import Desk
from harness import SUM_PY, gradefs, write_tree

CASES = {"cases/a.1.in": "1 2\n", "cases/a.1.out": "3\n", "cases/a.2.in": "2 2\n", "cases/a.2.out": "4\n",
         "cases/b.in": "5 5\n", "cases/b.out": "10\n"}
PACKAGE = {**CASES, "testplan": "a.1 0\na.2 30\nb 70\n", "settings.json": '{"Limits": {"TimeLimit": "2s"}}\n'}
INPUTS = {name: text for name, text in CASES.items() if name.endswith(".in")}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def with_settings(settings, files=CASES):
    return {**files, "settings.json": json.dumps(settings)}


def make_zip(desk, files, links=()):
    path = desk.fresh() / "mi año.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, target in links:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(member, target)
    return path


def make_tar(desk, files, links=(), kind=tarfile.SYMTYPE):
    path = desk.fresh() / "p.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def renamed(rename, files=PACKAGE):
    return {rename(name): text for name, text in files.items()}


def recoded(recode):
    return {name: recode(text) for name, text in PACKAGE.items()}


CLUTTER = {"__MACOSX/Año 1/cases/._b.in": "x", "Año 1/cases/.DS_Store": "x", "Año 1/cases/._c.in": "x",
           "Año 1/cases/b.in~": "x", "README.txt": "x"}
WRAPPED = {**renamed(lambda name: "Año 1/" + name), **CLUTTER}
SAME = {
    "wrapped folder": lambda desk: WRAPPED,
    "zip": lambda desk: make_zip(desk, PACKAGE),
    "wrapped zip": lambda desk: make_zip(desk, WRAPPED),
    "wrapped tar": lambda desk: make_tar(desk, renamed(lambda name: "./" + name, WRAPPED)),
    "backslashes": lambda desk: make_zip(desk, renamed(lambda name: "p\\" + name.replace("/", "\\"))),
    "crlf and bom": lambda desk: recoded(lambda text: "\ufeff" + text.replace("\n", "\r\n")),
    "utf-16": lambda desk: recoded(lambda text: text.encode("utf-16")),
    "trailing blanks": lambda desk: recoded(lambda text: text.replace("\n", " \t\n").rstrip()),
    "capitals": lambda desk: renamed(lambda name: name.capitalize().replace(".in", ".IN")),
    "ans": lambda desk: renamed(lambda name: name.replace(".out", ".ans")),
    "plain folder": lambda desk: {**renamed(lambda name: name.replace("cases/", "")), "a.out": b"\x7fELF\0"},
    "commented testplan": lambda desk: {**PACKAGE, "testplan": "# points\n\nb 1\n a.1\t0 # sample\na.2 30.0\nb 70"},
}


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms_of_a_package_give_the_same_version(desk, form):
    assert desk.version(SAME[form](desk)).name == desk.version(PACKAGE).name


def test_package_without_settings_gets_the_defaults(desk):
    version = desk.version(CASES)
    assert version.weights == {"a.1": 1, "a.2": 1, "b": 1} and list(version.groups) == ["a", "b"]
    limits = version.settings["Limits"]
    assert (limits["TimeLimit"], limits["MemoryLimit"], limits["OutputLimit"]) == ("1s", 256 << 20, 10 << 20)
    assert version.settings["Validator"] == {"Name": "token", "GroupScorePolicy": "sum-if-not-zero"}


def test_testplan_gives_the_weights(desk):
    version = desk.version({**CASES, "testplan": "a.1 0\na.2 0.142857142857\nb 0.12345\n"})
    assert version.weights == {"a.1": 0, "a.2": "1/7", "b": "2469/20000"}


def test_bare_time_is_seconds_for_the_server_and_milliseconds_for_authors(desk):
    server = {"Limits": {"TimeLimit": 1.5, "MemoryLimit": "64MiB"}, "Validator": {"Name": "token-caseless"}}
    authors = {"title": "Sum", "limits": {"TimeLimit": 1500, "MemoryLimit": 64 << 20, "InputLimit": 1},
               "validator": {"name": "token-caseless", "limits": {"TimeLimit": 1000}}, "misc": {"languages": "all"}}
    version = desk.version(with_settings(server))
    assert version.settings["Limits"]["TimeLimit"] == "1.5s"
    assert version.name == desk.version(with_settings(authors)).name


def test_version_is_a_package_that_gives_itself(desk):
    version = desk.version(with_settings({"Validator": {"Name": "custom"}}, {**PACKAGE, "validator.py": "print(1)"}))
    assert desk.version(version.folder).name == version.name


def test_case_added_after_settings_listed_them_counts_too(desk):
    listed = {"Cases": [{"Name": "b", "Cases": [{"Name": "b", "Weight": 5}, {"Name": "gone", "Weight": 9}]}]}
    assert desk.version(with_settings(listed)).weights == {"a.1": 1, "a.2": 1, "b": 5}


def test_published_scoring_fills_in_only_what_the_package_leaves_out(desk):
    settings = desk.version(CASES, "--scoring", "published").settings
    assert (settings["Validator"]["GroupScorePolicy"], settings["VerdictRule"]) == ("sum", "worst")
    stated = with_settings({"Validator": {"GroupScorePolicy": "min"}})
    assert desk.version(stated, "--scoring", "published").settings["Validator"]["GroupScorePolicy"] == "min"


@pytest.mark.parametrize("settings, slow", [
    ({"Limits": {"TimeLimit": "9s", "OverallWallTimeLimit": "60s"}}, False),
    ({"Limits": {"TimeLimit": "9001ms", "OverallWallTimeLimit": "60s"}}, True),
    ({"Limits": {"TimeLimit": "9s", "ExtraWallTime": "1s"}}, True),
    ({"Limits": {"TimeLimit": "20s", "OverallWallTimeLimit": "30s"}}, False),
    ({"Validator": {"Name": "custom", "Limits": {"TimeLimit": "9s"}}}, True),
    ({"Limits": {"TimeLimit": "20s"}, "Slow": False}, False),
    ({"Slow": True}, True),
])
def test_slow_is_computed_unless_stated(desk, settings, slow):
    files = {**CASES, "validator.py": "print(1)"} if "Validator" in settings else CASES
    assert desk.version(with_settings(settings, files)).settings["Slow"] is slow


def test_binary_case_is_left_byte_for_byte(desk):
    assert desk.version({**CASES, "cases/b.in": b"\0\xff \r\n"}).read("cases/b.in") == b"\0\xff \r\n"


def test_accented_case_in_a_windows_zip_matches_its_testplan(desk):
    path = make_zip(desk, {"cases/aXo.in": "1\n", "cases/aXo.out": "1\n", "testplan": "año 5\n"})
    path.write_bytes(path.read_bytes().replace(b"aXo", "año".encode("cp850")))
    assert desk.version(path).weights == {"año": 5}


def test_linked_files_are_copied(desk):
    files = {**renamed(lambda name: name.replace("cases/b.in", "examples/b.in"))}
    links = [("cases/b.in", "../examples/b.in")]
    folder = desk.write(files)
    (folder / "cases/b.in").symlink_to("../examples/b.in")
    forms = (PACKAGE, folder, make_zip(desk, files, links), make_tar(desk, files, links))
    assert len({desk.version(form).name for form in forms}) == 1


def test_missing_outputs_come_from_the_reference_solution(desk):
    files = {**INPUTS, "cases/b.out": "kept\n", "solutions/solution.py": SUM_PY, "solutions/es.markdown": "x"}
    version = desk.version(files)
    assert [version.read(f"cases/{name}.out") for name in ("a.1", "a.2", "b")] == [b"3\n", b"4\n", b"kept\n"]


def test_reference_solution_that_this_machine_cannot_run_gives_way_to_the_next(desk):
    config = desk.write({"config": "[language java]\ncompile = no-such-javac {sources}\n"}) / "config"
    files = {**INPUTS, "solutions/solution.java": "class A {}"}
    assert "solution.java cannot generate" in desk.refusal(files, "--config", config)
    assert desk.version({**files, "solutions/solution.py": SUM_PY}, "--config", config).read("cases/b.out") == b"10\n"


def test_reference_solution_is_compiled_once_for_all_outputs(desk):
    stamp = "[language stamp]\ncompile = sh -c 'od -An -N16 /dev/urandom > stamp'\nrun = cat ./stamp\n"
    version = desk.version({**INPUTS, "solutions/solution.stamp": "x"}, "--set", "compile_cache=0",
                           "--config", desk.write({"config": stamp}) / "config")
    assert version.read("cases/a.1.out") == version.read("cases/b.out") != b""


def test_preparing_runs_nothing_again_until_the_package_changes(desk):
    folder = desk.write({"1.in": "\n", "solutions/solution.py": "import os; print(os.urandom(16).hex())\n"})
    assert len(desk.load(folder, [], 0)[0]) == 1
    assert len(desk.load(folder, [], 0)[0]) == 0
    write_tree(folder, {"1.in": "2\n"})
    assert len(desk.load(folder, [], 0)[0]) == 1


def test_custom_validator_needs_no_outputs(desk):
    files = {**INPUTS, "validator.py": "print(1)\n", "validator.distrib.py": "print(0)\n"}
    version = desk.version(with_settings({"Validator": {"Name": "custom"}}, files))
    assert version.read("cases/b.out") == b"" and version.read("validator.py3") == b"print(1)\n"


def test_cache_drops_versions_that_have_long_been_unused(desk):
    (old,), _ = desk.load(CASES, [], 0)
    (recent,), _ = desk.load(PACKAGE, [], 0)
    os.utime(old, (0, 0))
    desk.load({**CASES, "cases/b.in": "6 4\n"}, ["--set", "input_cache=1"], 0)
    assert recent.exists() and not old.exists()


CUSTOM = with_settings({"Validator": {"Name": "custom"}})
BAD = {
    "no cases": ({"statements/es.markdown": "x"}, "no cases"),
    "empty cases": ({"cases/notes.txt": "x"}, "no cases"),
    "two problems": ({**renamed(lambda name: "x/" + name), **renamed(lambda name: "y/" + name)}, "one problem"),
    "no output": ({**CASES, "cases/c.in": "1"}, "cases/c.in has no expected output. Add c.out"),
    "no input": ({**CASES, "cases/c.out": "1"}, "cases/c.out has no input. Add c.in"),
    "two outputs": ({**CASES, "cases/b.ans": "1"}, "cases/b.ans and cases/b.out"),
    "subfolder": ({**CASES, "cases/x/1.in": "1"}, "cases/x is a folder"),
    "control in a name": ({**CASES, "cases/\x1b[2J.in": "1", "cases/\x1b[2J.out": "1"}, "\\x1b[2J\" cannot name"),
    "control in a listed name": (with_settings({"Cases": [{"Name": "g", "Cases": [{"Name": "a\x1b"}]}]},
                                               {"cases/a\x1b.in": "1", "cases/a\x1b.out": "1"}), "cannot name a case"),
    "weights too fine": (with_settings({"Cases": [{"Cases": [{"Name": name, "ExactWeight": f"1/{base ** 500}"}
                                                             for name, base in (("a.1", 5), ("a.2", 7), ("b", 11))]}]}),
                         "common denominator"),
    "file in testplan": ({**CASES, "testplan": "a.1.in 1\n"}, "Leave out its extension"),
    "unknown in testplan": ({**CASES, "testplan": "a.1 1\na.02 1\n"}, 'testplan line 2 names case "a.02"'),
    "absent from testplan": ({**CASES, "testplan": "a.1 1\na.2 1\n"}, 'no line for case "b"'),
    "decimal comma": ({**CASES, "testplan": "a.1 1\na.2 1\nb 2,5\n"}, "testplan line 3 has no valid weight"),
    "malformed weight": ({**CASES, "testplan": "a.1 1.2.3\n"}, "testplan line 1 has no valid weight"),
    "malformed settings": ({**CASES, "settings.json": "{\n,"}, "settings.json"),
    "unknown validator": (with_settings({"Validator": {"Name": "tokens"}}), '"tokens" is an unknown validator'),
    "mistyped key": (with_settings({"Limits": {"TimeLimt": "5s"}}), 'Did you mean "TimeLimit"'),
    "seconds as milliseconds": (with_settings({"limits": {"TimeLimit": 2}}), "comes to 2 ms"),
    "zero time": (with_settings({"Limits": {"TimeLimit": "0s"}}), '"TimeLimit" is 0'),
    "megabytes as bytes": (with_settings({"Limits": {"MemoryLimit": 256}}), "256 bytes"),
    "negative size": (with_settings({"Limits": {"MemoryLimit": -1}}), '"MemoryLimit" must be'),
    "ambiguous size": (with_settings({"Limits": {"MemoryLimit": "64MB"}}), '"MemoryLimit" must be'),
    "no validator file": (CUSTOM, "validator.py"),
    "two validators": ({**CUSTOM, "validator.py": "", "validator.c": ""}, "both validators"),
    "unused validator": ({**CASES, "validator.py": ""}, "validator.py would not be used"),
    "libinteractive": ({**CASES, "interactive/sum.idl": "", "interactive/Main.c": ""}, "setting libinteractive"),
    "broken reference": ({**INPUTS, "solutions/solution.py": "exit(1)\n"}, "solutions/solution.py cannot generate"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_package_is_refused_with_the_cause(desk, fault):
    files, cause = BAD[fault]
    assert cause in desk.refusal(files)


def test_case_that_is_not_a_file_is_refused(desk):
    folder = desk.write({**CASES, "cases/c.out": "1"})
    os.mkfifo(folder / "cases/c.in")
    assert "cases/c.in is not a file" in desk.refusal(folder)


@pytest.mark.parametrize("make", [make_zip, make_tar])
def test_member_or_link_that_leaves_an_archive_is_refused(desk, make):
    outside = write_tree(desk.fresh(), {"mine": "1\n"})
    for name in ("../escaped", "cases\\..\\..\\escaped", f"{outside}/escaped"):
        assert "leaves the archive" in desk.refusal(make(desk, {**CASES, name: "x"}))
    for target in (f"{outside}/mine", f"../../../../../{outside.name}/mine"):
        assert "leaves the archive" in desk.refusal(make(desk, {**CASES, "cases/c.out": "1"}, [("cases/c.in", target)]))
    desk.refusal(make(desk, {**CASES, "door/escaped": "x"}, [("door", str(outside))]))
    assert not list(desk.folder.rglob("escaped"))


def test_hard_link_that_leaves_an_archive_is_refused(desk):
    outside = write_tree(desk.fresh(), {"mine": "1\n"})
    assert "leaves the archive" in desk.refusal(make_tar(desk, CASES, [("x", f"{outside}/mine")], tarfile.LNKTYPE))


@pytest.mark.parametrize("make", [make_zip, make_tar])
def test_archive_cut_short_is_refused(desk, make):
    path = make(desk, {**CASES, "cases/b.in": os.urandom(4000).hex()})
    path.write_bytes(path.read_bytes()[:-2000])
    assert "not a whole zip or tar.gz" in desk.refusal(path)


@pytest.mark.parametrize("make", [Desk.write, make_zip, make_tar])
def test_package_past_a_limit_is_refused_by_the_limits_name(desk, make):
    assert "max_package" in desk.refusal(make(desk, {**CASES, "cases/b.in": "0" * 70000}), "--set", "max_package=64KiB")
    assert "max_cases" in desk.refusal(make(desk, CASES), "--set", "max_cases=2")


def test_generated_outputs_count_against_the_size_limit(desk):
    files = {**INPUTS, "solutions/solution.py": "print('1' * 30000)\n"}
    assert "max_package" in desk.refusal(files, "--set", "max_package=64KiB")


def test_plain_folder_grades_a_submission(desk):
    folder = desk.write({"uno.in": "1 2\r\n", "uno.ans": "3\r\n", "dos.in": "2 2", "dos.out": "5", "sum.py": SUM_PY})
    result = json.loads(gradefs("judge", "--json", folder, folder / "sum.py").stdout)
    assert (result["verdict"], result["score"]) == ("PA", 0.5)
