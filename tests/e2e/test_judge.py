"""`gradefs judge` and `gradefs doctor`, as a teacher uses them."""
import csv
import json
import os
import pty
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from grader import need_fuse
from harness import GRADEFS, PROBLEMS, SUM_C, SUM_PY, WRONG_PY, gradefs, write_tree
from judging import SUM, cases, judge, verdicts, zipped

HOSTILE = "=1+1,\"<img src=x onerror='a'>\x1b[31m\n.py"


def rows(*arguments, **options):
    done = gradefs("judge", SUM, *arguments, "--csv", **options)
    return {row["name"]: row for row in csv.DictReader(done.stdout.splitlines())}


def test_example_solutions_get_every_common_verdict_in_a_table():
    lines = gradefs("judge", "..", ".", "--max-score", 100, cwd=SUM / "tests").stdout.splitlines()
    table = {line.split()[0]: line.split()[2:4] for line in lines[1:-2]}
    assert table == {"./ac.c": ["AC", "100/100"], "./ac.cpp": ["AC", "100/100"], "./ac.py": ["AC", "100/100"],
                     "./ce.c": ["CE", "0/100"], "./mle.cpp": ["MLE", "0/100"], "./pa.c": ["PA", "50/100"],
                     "./rte.c": ["RTE", "0/100"], "./tests.json": ["-", "-"], "./tle.c": ["TLE", "75/100"],
                     "./wa.py": ["WA", "0/100"]}
    assert lines[-1] == "10 files: 3 AC, 1 PA, 1 WA, 1 TLE, 1 RTE, 1 MLE, 1 CE, 1 not graded"


def test_single_file_gets_a_report_with_the_first_difference_made_visible(tmp_path):
    write_tree(tmp_path, {"a.py": "print()\nprint(' ', sum(map(int, input().split())), end='\\u200b')\n"})
    report = gradefs("judge", SUM, "a.py", cwd=tmp_path).stdout
    assert report.startswith("a.py: WA")
    assert 'line 2, column 3: expected "4000000000", but the output has "4000000000\\u200b"' in report


def test_zip_of_a_class_is_graded_in_order_without_its_litter(tmp_path):
    members = {"t1\\Zoë Núñez\\sum.py": SUM_PY, "t1/ana/sum.py": WRONG_PY, "t1/bo.zip": zipped({"sum.py": SUM_PY}),
               "../up.py": SUM_PY, "t1/.DS_Store": "\0", "__MACOSX/t1/._sum.py": "\0", "t1/ana/sum.py~": SUM_PY}
    write_tree(tmp_path, {"class.ZIP": zipped(members)})
    assert list(verdicts(rows("class.ZIP", cwd=tmp_path)).items()) == [
        ("class.ZIP/../up.py", "AC"), ("class.ZIP/t1/Zoë Núñez/sum.py", "AC"), ("class.ZIP/t1/ana/sum.py", "WA"),
        ("class.ZIP/t1/bo.zip/sum.py", "AC")]


def test_zip_of_sources_that_this_machine_cannot_compile_is_still_a_class(tmp_path):
    write_tree(tmp_path, {"c.zip": zipped({"ana.java": "class A {}", "a.out": "3"}),
                          "config": "[language java]\ncompile = no-such-javac {sources}\n"})
    assert list(rows("c.zip", "--config", "config", cwd=tmp_path, status=None)) == ["c.zip/a.out", "c.zip/ana.java"]


def test_names_in_a_zip_may_be_from_windows_or_damaged(tmp_path):
    packed = zipped({"XvXn.py": SUM_PY, "Zoé.py": SUM_PY, "last.py": SUM_PY})
    write_tree(tmp_path, {"c.zip": packed.replace(b"XvXn", b"\xd6v\xa0n").replace("Zoé".encode(), b"Zo\xff\xff")})
    assert verdicts(rows("c.zip", cwd=tmp_path)) == {"c.zip/(damaged name)": "", "c.zip/Íván.py": "AC",
                                                     "c.zip/last.py": "AC"}


def test_file_that_cannot_be_graded_gets_a_row_that_says_why(tmp_path):
    write_tree(tmp_path / "c", {"good.py": SUM_PY, "empty.c": "", "a.out": "\x7fELF\0", "elf.c": "\x7fELF\0",
                                "big.py": "#" * 2000, "torn.zip": "PK\3\4", "bomb.zip": zipped({"a.py": "#" * 10**7}),
                                "karel.kp": "x", "sum": "x"})
    os.mkfifo(tmp_path / "c/pipe.py")
    (tmp_path / "c/absent").mkdir()
    (tmp_path / "c/loop").symlink_to(".")
    (tmp_path / "c/dangling.py").symlink_to("nowhere")
    found = rows("c", "--set", "max_source=1KiB", cwd=tmp_path)
    assert found.pop("c/good.py")["verdict"] == "AC"
    reasons = {"empty.c": "empty", "a.out": "extension .out", "elf.c": "binary", "sum": "no extension",
               "big.py": "limit of 1", "torn.zip": "Pack it again", "bomb.zip/a.py": "limit of 1", "karel.kp": "Karel",
               "pipe.py": "not a regular file", "absent": "no file in it", "dangling.py": "No such file"}
    assert set(found) == {f"c/{name}" for name in reasons}
    for name, reason in reasons.items():
        assert reason in found[f"c/{name}"]["note"] and found[f"c/{name}"]["points"] == ""


def test_zip_is_unpacked_only_up_to_the_limit_on_packages(tmp_path):
    write_tree(tmp_path, {"c.zip": zipped({f"{n}.py": SUM_PY + "#" * 60_000 for n in range(9)})})
    found = rows("c.zip", "--set", "max_package=100KiB", cwd=tmp_path)
    assert "max_package" in found.pop("c.zip")["note"] and list(found) == ["c.zip/0.py", "c.zip/1.py"]


def test_bytes_that_are_not_utf8_still_give_valid_json(tmp_path):
    sources = {"out.py": "import os\nos.write(1, b'\\xff\\0\\xe2\\x82')\n", "message.c": b"#error \xff\xfe\xe2\x82\n",
               "err.py": "import os\nos.write(2, '€'.encode() * 1000)\nos._exit(1)\n"}
    results = judge(tmp_path, sources)
    assert verdicts(results) == {"out.py": "WA", "message.c": "CE", "err.py": "RTE"}
    assert cases(results["err.py"])["big"]["stderr"].endswith("€€€")
    (tmp_path / os.fsdecode(b"\xe9.py")).write_text(SUM_PY)
    done = gradefs("judge", SUM, os.fsdecode(b"\xe9.py"), "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["name"] == "\ufffd.py"


def test_end_of_a_long_error_output_explains_the_crash(tmp_path):
    config = write_tree(tmp_path, {"config": "[language py3]\nout_of_memory = HeapIsFull\n"}) / "config"
    chatter = "import sys\nsys.stderr.write('log\\n' * 300000)\n"
    results = judge(tmp_path, {"a.py": chatter + "exit('last words')", "b.py": chatter + "exit('HeapIsFull')"},
                    "--config", config)
    assert verdicts(results) == {"a.py": "RTE", "b.py": "MLE"}
    assert all(case["stderr"].endswith("log\nlast words\n") for case in cases(results["a.py"]).values())


def test_users_text_stays_text_in_a_spreadsheet_and_on_a_terminal(tmp_path):
    write_tree(tmp_path, {HOSTILE: "print('\\x1b[2J')\n", "b.py": SUM_PY})
    assert [name[:5] for name in rows(HOSTILE, cwd=tmp_path)] == ["'=1+1"]
    for options in ([], ["--report"]):
        shown = gradefs("judge", SUM, HOSTILE, "b.py", *options, cwd=tmp_path).stdout
        assert "\x1b" not in shown and "\\x1b[2J" in shown


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_page_is_self_contained_and_users_text_in_it_stays_text(tmp_path):
    write_tree(tmp_path / "c", {HOSTILE: "print('\"><script>')\n", "b.py": SUM_PY, "c.py": "(", "d.txt": "x"})
    gradefs("judge", SUM, "c", "--html", "page.html", cwd=tmp_path)
    page = Page(tmp_path / "page.html")
    assert "<img src=x onerror='a'>" in page.text and "<script>" in page.text and "mean 33.3" in page.text
    assert not {"img", "script", "link", "a"} & {tag for tag, _ in page.tags}
    cells = [attributes for tag, attributes in page.tags if tag == "td" and "title" in attributes]
    assert [cell["class"].split()[1] for cell in cells] == ["WA"] * 3 + ["AC"] * 3
    assert cells[0]["title"].startswith("big: WA") and "<script>" in cells[0]["title"]


def test_page_that_cannot_be_written_is_an_error_after_the_results(tmp_path):
    done = gradefs("judge", SUM, SUM / "tests/ac.py", "--html", tmp_path / "no/page.html", status=3)
    assert "AC" in done.stdout and "no/page.html" in done.stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["judge", SUM, "--html", "a.py", "b.py"], 2, "--html would overwrite a.py"),
    (["verify", "--html", "a.py", SUM], 2, "--html would overwrite a.py"),
    (["judge", "a.py", SUM], 3, "The problem comes first"),
    (["submit", "a.py", "mnt"], 3, "The mount comes first"),
])
def test_source_in_the_wrong_place_of_a_command_is_pointed_out_and_kept(tmp_path, arguments, status, message):
    write_tree(tmp_path, {"a.py": SUM_PY, "b.py": SUM_PY})
    assert message in gradefs(*arguments, status=status, cwd=tmp_path).stderr
    assert (tmp_path / "a.py").read_text() == SUM_PY


def test_scoring_and_score_mode_change_the_arithmetic(tmp_path):
    problem = {"cases/g.1.in": "1\n", "cases/g.1.out": "1\n", "cases/g.2.in": "2\n", "cases/g.2.out": "2\n",
               "cases/h.in": "1\n", "cases/h.out": "1\n"}

    def outcome(*options):
        result = judge(tmp_path, {"a.py": "print(1)\n"}, "--max-score", 30, *options, problem=problem)["a.py"]
        return result["verdict"], result["contest_score"]

    assert outcome() == ("PA", 10)
    assert outcome("--scoring", "published") == ("WA", 20)
    assert outcome("--score-mode", "all_or_nothing") == ("WA", 0)


@pytest.mark.parametrize("arguments, status, complaint", [
    (["smu", "sum/tests/ac.py"], 3, 'Did you mean "sum"?'),
    (["sum", "sum/tests/ac.yp"], 3, 'Did you mean "ac.py"?'),
    (["sum", "sum/testplan"], 3, "No file could be graded"),
    (["sum", "sum/tests/ac.py", "--language", "pyy3"], 3, "py3"),
    (["sum", "sum/tests/ac.py", "--max-score", "lots"], 2, "--max-score"),
    (["sum", "sum/tests/ac.py", "--json", "--csv"], 2, "Choose one"),
    (["sum"], 2, "Example"),
])
def test_mistake_is_named_with_the_way_out(arguments, status, complaint):
    assert complaint in gradefs("judge", *arguments, cwd=PROBLEMS, status=status).stderr


def test_problem_is_found_by_name_in_the_configured_folder(tmp_path):
    write_tree(tmp_path, {"add.zip": zipped({"1.in": "1 2\n", "1.out": "3\n"})})
    assert judge(tmp_path, {"a.py": SUM_PY}, "--set", f"problems={tmp_path}", problem="add")["a.py"]["verdict"] == "AC"


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run([GRADEFS, *arguments], stdout=terminal, stderr=terminal, check=True, timeout=120,
                       env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment)
        shown = b""
        while b"2 files" not in shown:
            shown += screen.read(65536)
        return shown.decode()


def test_progress_and_colour_appear_only_on_a_terminal():
    arguments = "judge", SUM, SUM / "tests/ac.py", SUM / "tests/wa.py"
    shown = on_terminal(*arguments)
    assert "Graded 0 of 2" in shown and "\x1b[32mAC" in shown
    assert "\x1b[32m" not in on_terminal(*arguments, NO_COLOR="1")
    done = gradefs(*arguments)
    assert done.stderr == "" and "\x1b" not in done.stdout


def test_compiled_program_is_reused_unless_the_cache_is_off(tmp_path):
    def compile_time(*options):
        result = judge(tmp_path, {"a.c": SUM_C}, "--set", f"cache={tmp_path / 'cache'}", *options)["a.c"]
        assert result["verdict"] == "AC"
        return result["compile_meta"]["Main"]["time"]

    assert compile_time() > 0
    assert compile_time() == 0
    assert compile_time("--set", "compile_cache=0") > 0


def test_compiler_is_confined_and_limited(tmp_path):
    endless = "#define A(x) x x x x x x x x x x\nint n = 0 A(A(A(A(A(A(A(A(A(+1)))))))));\n"
    sources = {"peek.c": f'int n =\n#include "{SUM}/cases/big.out"\n;\n{SUM_C}', "endless.c": endless}
    results = judge(tmp_path, sources, "--set", "compile_time=500ms", "--set", "compile_memory=256MiB")
    assert "No such file" in results["peek.c"]["compile_error"]
    assert "The compiler exceeded its" in results["endless.c"]["compile_error"]


def test_doctor_tries_a_mount_and_leaves_nothing(tmp_path):
    need_fuse()
    assert re.search(r"mounting +ok", gradefs("doctor", tmp_path / "mnt").stdout)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="changing /etc and fusermount3 in a mount namespace needs root")
def test_doctor_tells_why_fusermount3_refuses_even_root(tmp_path):
    need_fuse()
    write_tree(tmp_path, {"etc/apparmor.d/fusermount3": "",
                          "refusing": "#!/bin/sh\necho 'fusermount3: mount failed: Permission denied' >&2\nexit 1\n"})
    (tmp_path / "refusing").chmod(0o755)

    def mounting(helper):
        # Debian 13's libfuse asks the helper to mount only if root may not do it directly.
        script = (f"mount --bind {helper} {shutil.which('fusermount3')}; mount --bind etc /etc;"
                  "exec setpriv --bounding-set=-sys_admin $0 doctor")
        done = subprocess.run(["unshare", "--mount", "sh", "-ec", script, GRADEFS], cwd=tmp_path, capture_output=True,
                              text=True, timeout=120)
        return re.search(r"mounting +missing.*", done.stdout)[0]

    assert re.search("AppArmor.*Permission denied", mounting("refusing"))
    assert "root too" in mounting("etc/apparmor.d/fusermount3")


def test_doctor_says_what_is_enforced_and_what_to_mend(tmp_path):
    healthy = gradefs("doctor").stdout
    assert all(topic in healthy for topic in ("isolation", "cgroups", "/dev/fuse", "c11-gcc", "can judge"))
    sick = gradefs("doctor", "--set", f"cache={write_tree(tmp_path, {'file': ''}) / 'file'}", status=1).stdout
    assert "FAILED" in sick and "Point the setting `cache`" in sick and "cannot judge" in sick
