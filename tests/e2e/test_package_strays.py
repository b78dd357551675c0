"""Nothing in a package is dropped in silence: a stray file or key is harmless, or a message names it.

To cover another format, add a row to FORMATS."""
import json
import random
import shutil
from collections import namedtuple

import pytest

from authoring import Desk
from grader import Grader
from harness import gradefs, write_tree
from other_packages import DMOJ, HYDRO, SIGNATURE, TERRY, cms, polygon
from sample_packages import GRADER, LIBINTERACTIVE

# `files` is a sound package, with its cases in `cases`. `harmless` is what real packages of the format also have.
# Each of `keys` takes the files and a key, and adds that key to a settings file.
Format = namedtuple("Format", "files cases harmless keys")


def json_key(name, *path):
    def add(files, key):
        place = root = json.loads(files[name])
        for step in path:
            place = place[step]
        place[key] = 7
        files[name] = json.dumps(root)
    return add


def yaml_key(name, parent=None):
    def add(files, key):
        text = files.get(name, "")
        files[name] = text.replace(f"{parent}:\n", f"{parent}:\n  {key}: 7\n") if parent else f"{text}{key}: 7\n"
    return add


def inserted(name, after, form):
    def add(files, key):
        files[name] = files[name].replace(after, after + form.format(key), 1)
    return add


def line_in(name, form):
    def add(files, key):
        files[name] = files.get(name, "") + form.format(key)
    return add


def cases(folder, suffix):
    return {f"{folder}{name}.{end}": f"{name}\n" for name in "12" for end in ("in", suffix)}


SETTINGS = {"settings.json": '{"Limits": {"TimeLimit": "2s"}, "Validator": {"Name": "token"}}',
            "testplan": "1 30\n2 70\n"}
SETTINGS_KEYS = [json_key("settings.json"), json_key("settings.json", "Limits"), json_key("settings.json", "Validator"),
                 line_in("testplan", "{}: 7%\n")]
OMEGAUP_EXTRAS = ["statements/es.markdown", "statements/sample.in", "solutions/es.markdown", "solutions/slow.cpp",
                  "tests/validator.py", "tests/invalid-cases/1.in", "case-generator.py"]
ICPC_EXTRAS = ["submissions/accepted/a.cpp", "input_validators/validate.ctd", "generators/generators.yaml",
               "attachments/testing_tool.py", "data/secret/1.desc", "data/secret/1.png", "data/secret/2.hint",
               "data/invalid_input/1.in"]

FORMATS = {
    "libinteractive": Format(
        LIBINTERACTIVE.files, "cases/", [*OMEGAUP_EXTRAS, "interactive/Main.distrib.py", "interactive/examples/1.in"],
        [json_key("settings.json")]),
    "ICPC with include/ and a grader": Format(
        {**GRADER.files, "include/default/table.txt": "1\n", "data/secret/1.files/a.txt": "1\n"}, "data/secret/",
        ICPC_EXTRAS, [yaml_key("problem.yaml"), yaml_key("data/secret/testdata.yaml")]),
    "exercise": Format(
        {**cases("visible/", "out"), **cases("hidden/", "out"), "exercise.yaml": "points: 5\nweights:\n  hidden: 2\n",
         "statement.pdf": "x\n"},
        "hidden/", ["solutions/notes.md", "solutions/slow.py", "visible/README.md"],
        [yaml_key("exercise.yaml"), yaml_key("exercise.yaml", "weights")]),
    "omegaUp": Format({**cases("cases/", "out"), **SETTINGS}, "cases/",
                      [*OMEGAUP_EXTRAS, "examples/1.in", "examples/1.out", "settings.distrib.json"], SETTINGS_KEYS),
    "plain": Format({**cases("", "out"), **SETTINGS}, "", [*OMEGAUP_EXTRAS, "a.out", "ana.py"], SETTINGS_KEYS),
    "ICPC legacy": Format(
        {**cases("data/secret/", "ans"), "problem.yaml": "---\nname: Echo\nlimits:\n  memory: 512\n",
         ".timelimit": "1\n"},
        "data/secret/", [*ICPC_EXTRAS, "problem_statement/problem.en.tex", "input_format_validators/v.viva"],
        [yaml_key("problem.yaml"), yaml_key("problem.yaml", "limits"), yaml_key("data/testdata.yaml"),
         yaml_key("data/secret/testdata.yaml"), line_in("domjudge-problem.ini", "{} = 7\n")]),
    "ICPC 2025-09": Format(
        {**cases("data/secret/", "ans"), "problem.yaml": "problem_format_version: 2025-09\nlimits:\n  time_limit: 1\n"},
        "data/secret/", [*ICPC_EXTRAS, "statement/problem.en.md", "solution/solution.en.tex"],
        [yaml_key("problem.yaml"), yaml_key("problem.yaml", "limits"), yaml_key("data/secret/test_group.yaml"),
         yaml_key("data/secret/1.yaml")]),
    "Polygon": Format(
        polygon(['points="1"', 'points="2"']), "tests/",
        ["doall.sh", "check.exe", "files/val.cpp", "files/tests/validator-tests/01", "solutions/main.py.desc", "tags"],
        [inserted("problem.xml", place, form) for place, form in [
            ("<judging ", '{}="7" '), ("<test ", '{}="7" '), ("<problem ", '{}="7" '), ("</test-count>", "<{}/>")]]),
    "CMS": Format(cms("n_input: 3\n"), "input/", ["testo/input0.txt", "att/grader.c", "gen/valida.py", "sol/slow.py"],
                  [yaml_key("task.yaml")]),
    "Terry": Format(TERRY, "input/", ["statement/input0.txt", "managers/validator.py", "solutions/slow.py"],
                    [yaml_key("task.yaml")]),
    "DMOJ": Format(DMOJ, "", ["solution.py"], [yaml_key("init.yml"), inserted("init.yml", "- {", "{}: 7, ")]),
    "DMOJ with a signature": Format(SIGNATURE, "", ["solution.c"], [inserted("init.yml", "grader: {", "{}: 7, ")]),
    "Hydro": Format(
        HYDRO, "testdata/", ["problem_zh.md", "additional_file/1.in"],
        [yaml_key("testdata/config.yaml"), inserted("testdata/config.yaml", "- {", "{}: 7, "),
         inserted("testdata/config.yaml", "cases: [{", "{}: 7, ")]),
    "other names": Format({"I.1": "1\n", "O.1": "1\n", "settings.json": SETTINGS["settings.json"]}, "extra/",
                          OMEGAUP_EXTRAS, [*SETTINGS_KEYS[:3], yaml_key("gradefs.yaml")]),
}

ALWAYS_HARMLESS = ["README.md", "readme.txt", "LICENSE", "Makefile", "gen.py", "make_data.sh", "testlib.h", "notes.txt",
                   "statement.pdf", "img/figure.png", ".gitignore", ".git/config", "Thumbs.db", "gen.py~",
                   "tools/Makefile.in", "tools/config.h.in", "judge_solution.cpp", "1.in.bak"]
CASE_NAMES = ["{}.in.txt", "{}.out.txt", "input{}.txt", "{}.IN.TXT", "{}.in.rtf", "{}.in (1)", "{}.inp", "{}.dat", "{}",
              "{}.a", "{}.txt", "more{}.zip", "{}.in.md", "{}.in.py", "input{}.log", "{}.expected.html"]
OTHER_FILES = ["init.yml", "config.yaml", "problem.xml", "task.yaml", "limits.txt", "settings.json.txt", "weights.csv",
               "checker.cpp", "chk.py", "interactor.cpp", "grader/main.cpp", "my_checker.py", "subtasks.json",
               "judge.py", "validador.py", "verifier.cpp"]
KEYS = ["max_marks", "subtasks", "checker", "timelimit_ms", "memory_mb", "partial", "precision", "Limts", "tolerence"]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def stray_file(chance, form):
    if chance.random() < 0.4:
        return chance.choice(OTHER_FILES)
    number = chance.randrange(100, 1000)
    if chance.random() < 0.3:
        return chance.choice(["hard/", "extra/big/", "tests/", "data/hidden/"]) + f"{number}.in"
    return chance.choice([form.cases, "hard/"]) + chance.choice(CASE_NAMES).format(number)


def packed(desk, chance, files):
    """As a folder, or in an archive with or without a wrapping folder."""
    folder = desk.write(files)
    kind = chance.choice([None, None, "zip", "gztar"])
    root, base = chance.choice([(folder, "."), (folder.parent, folder.name)])
    return shutil.make_archive(desk.fresh() / "p", kind, root, base) if kind else folder


@pytest.mark.parametrize("name", FORMATS)
def test_what_real_packages_also_have_changes_nothing_and_gets_no_warning(desk, name):
    form = FORMATS[name]
    extras = dict.fromkeys([*form.harmless, *ALWAYS_HARMLESS], "x\n")
    assert desk.attempt({**form.files, **extras}) == (desk.version(form.files).name, "")


@pytest.mark.parametrize("name", FORMATS)
def test_every_stray_file_and_key_is_named(desk, name):
    form = FORMATS[name]
    sound = desk.version(form.files).name
    for seed in range(15):
        chance = random.Random(f"{name} {seed}")
        harmless = dict.fromkeys(chance.sample([*form.harmless, *ALWAYS_HARMLESS], 4), "x\n")
        strays = {stray_file(chance, form): None for _ in range(chance.randrange(4))}
        strays = {stray: None for stray in strays if stray not in form.files}
        strays.update({key: chance.choice(form.keys) for key in chance.sample(KEYS, chance.randrange(3))})

        # A refusal may name only some. As an author would, remove those and try again.
        while True:
            files = {**form.files, **harmless}
            for stray, add_key in strays.items():
                if add_key:
                    add_key(files, stray)
                else:
                    files[stray] = "7\n"
            version, said = desk.attempt(packed(desk, chance, files))
            unnamed = {stray: add_key for stray, add_key in strays.items()
                       if not any(word in said for word in ([f'"{stray}', f" {stray}"] if add_key else [f" {stray}"]))}
            if version:
                break
            assert len(unnamed) < len(strays), f"seed {seed}: {said}"
            strays = unnamed
        assert (version, unnamed) == (sound, {}), f"seed {seed}: {said}"


PLAIN = cases("", "out")
REFUSED = {
    "subfolder": ({**PLAIN, **cases("hard/", "out")}, "hard/1.in and hard/2.in would be left out"),
    "saved as text": ({**PLAIN, "3.in.txt": "3", "3.out.txt": "3"}, "3.in.txt would be left out"),
    "saved as text in cases/": ({**cases("cases/", "out"), "cases/3.in.txt": "3"}, "cases/3.in.txt would be left out"),
    "beside secret/": ({**FORMATS["ICPC legacy"].files, "data/3.in": "3"}, "data/3.in"),
    "another judge's settings": ({**PLAIN, "config.yaml": "time_limit: 5"}, "config.yaml would be left out"),
    "those settings outside": ({**cases("data/", "out"), "config.yaml": "time_limit: 5"}, "../config.yaml"),
    "other names": ({"q1.txt": "1", "r1.txt": "1"}, "no cases. Found q1.txt and r1.txt."),
    "empty cases/": ({"cases/1.txt": "1"}, "no cases. Found cases/1.txt."),
    "UOJ": ({"problem.conf": "", "input1.txt": "1", "output1.txt": "1"}, "a package for UOJ"),
    "testplan wants the input": ({**PLAIN, "3.out": "3", "testplan": "1 1\n2 1\n3 1\n"}, "there is no"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_package_that_would_be_misjudged_is_refused_with_what_was_found(desk, fault):
    files, cause = REFUSED[fault]
    assert cause in desk.refusal(files)


LISTED = json.dumps({"Cases": [{"Name": "g", "Cases": [{"Name": name} for name in ("1", "gone")]}]})
LEGACY = FORMATS["ICPC legacy"].files
WARNED = {
    "YAML key twice": ({**LEGACY, "problem.yaml": "limits:\n  memory: 64\nlimits:\n  output: 4\n"}, "given twice"),
    "second YAML document": ({**LEGACY, "problem.yaml": "name: a\n---\nlimits:\n  memory: 64\n"}, "first document"),
    "leftover output": ({**PLAIN, "old.out": "9", "testplan": "1 1\n2 1\n"}, "old.out is not used"),
    "case twice in testplan": ({**PLAIN, "testplan": "1 5\n2 1\n1 1\n"}, "testplan line 3"),
    "settings list other cases": ({**PLAIN, "settings.json": LISTED}, "disagree about 2 and gone"),
    "converted from another judge": ({**PLAIN, "settings.json": "{}", "init.yml": ""}, "init.yml is not used"),
    "key twice": ({**PLAIN, "settings.json": '{"Limits": {"TimeLimit": "5s"}, "Limits": {}}'}, "key near '\"Limits"),
    "arguments in a plain folder": ({**PLAIN, "1.args": "-n"}, "1.args is not used. Only an exercise"),
    "files in a plain folder": ({**PLAIN, "1.files/a.txt": ""}, "1.files is not used. Only an exercise"),
    "key in two letter cases": ({**PLAIN, "settings.json": '{"Limits": {}, "limits": {}}'}, '"Limits" is given twice'),
    "unknown language": ({**PLAIN, "settings.json": '{"Languages": ["cpp", "Python 3"]}'}, '"Python 3" in "Languages"'),
    "validator's source in the settings": (
        {**PLAIN, "settings.json": '{"validator": {"custom_validator": {"source": "print(1)"}}}'}, "custom_validator"),
    "validator's language alone": ({**PLAIN, "settings.json": '{"Validator": {"Lang": "py3"}}'}, '"Lang" has no'),
    "said to be interactive": ({**PLAIN, "settings.json": '{"interactive": true}'}, '"Interactive": true has no'),
    "samples beside the cases": ({**PLAIN, **cases("samples/", "out")}, "samples/1.in"),
    "hidden time limit": ({**PLAIN, ".timelimit": "5"}, ".timelimit is not used"),
}


@pytest.mark.parametrize("fault", WARNED)
def test_warning_is_given_each_time_though_the_version_is_cached(desk, fault):
    files, warning = WARNED[fault]
    folder = desk.write(files)
    (made, first), (made_again, second) = desk.load(folder, [], 0), desk.load(folder, [], 0)
    assert made and not made_again
    assert warning in first and second == first


def test_file_used_through_a_link_is_no_stray_and_a_loop_of_links_ends(desk):
    folder = desk.write({**PLAIN, **cases("pool/", "out")})
    for name in ("1.in", "1.out", "2.in", "2.out"):
        (folder / f"more{name}").symlink_to(f"pool/{name}")
    (folder / "pool/up").symlink_to("..")
    assert desk.attempt(folder)[1] == ""


def test_wait_gives_warnings_after_the_installed_line(mounted, tmp_path):
    def install(g, files):
        folder = write_tree(tmp_path / str(len(files)), files)
        shutil.copy(shutil.make_archive(tmp_path / "echo", "zip", folder), g / "problems")
        return g.wait("echo.zip").splitlines()

    g = mounted(runners=0)
    installed, warning = install(g, {**PLAIN, "checker.cpp": ""})
    assert installed == "INSTALLED " + g.ledger("problem")[-1]["version"]
    assert warning.startswith("WARNING checker.cpp is not used.")
    assert install(g, PLAIN) == [installed]


def test_warning_is_logged_and_outlasts_a_restart(tmp_path):
    archive = shutil.make_archive(tmp_path / "echo", "zip", write_tree(tmp_path / "p", {**PLAIN, "checker.cpp": ""}))
    with Grader(tmp_path, runners=0) as g:
        shutil.copy(archive, g / "problems")
        said = g.wait("echo.zip")
        assert "echo.zip: checker.cpp is not used." in g.log.read_text()
    gradefs("fsck", g.state)
    with Grader(tmp_path, runners=0) as g:
        assert "WARNING" in said and g.wait("echo.zip") == said
