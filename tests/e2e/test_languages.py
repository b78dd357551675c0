"""Every built-in language with its real toolchain, and languages that an operator adds."""
import base64
import json

import pytest

from harness import SUM_C, SUM_PY, gradefs, write_tree
from judging import SUM, cases, judge, verdicts, zipped

ONE_CASE = {"cases/1.in": "2000000000 2000000000\n", "cases/1.out": "4000000000\n",
            "settings.json": json.dumps({"Limits": {"TimeLimit": "10s", "MemoryLimit": "64MiB"}})}

JAVA_MAIN = """public static void main(String[] args) {
    java.util.Scanner in = new java.util.Scanner(System.in);
    System.out.println(in.nextLong() + in.nextLong());
}"""

# Each id with a right answer that only compiles as that standard or a later one.
CPP = '#include <cstdio>\n%s\nint main() { long long a, b; scanf("%%lld %%lld", &a, &b); printf("%%lld", a + b); }\n'
RIGHT = {
    **{f"c11-{compiler}": SUM_C for compiler in ("gcc", "clang")},
    **{f"cpp{year}-{compiler}": CPP % f'static_assert(__cplusplus / 100 == 20{year}, "");'
       for year in (11, 17, 20) for compiler in ("gcc", "clang")},
    "py3": SUM_PY,
    "java": "public class Main { %s }" % JAVA_MAIN,
    "js": "const [a, b] = require('fs').readFileSync('/dev/stdin', 'utf8').split(' ').map(Number);\nconsole.log(a + b)",
    "rs": "fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap();\n"
          'println!("{}", s.split_whitespace().map(|x| x.parse::<i64>().unwrap()).sum::<i64>()); }',
    "go": 'package main\nimport "fmt"\nfunc main() { var a, b int64; fmt.Scan(&a, &b); fmt.Println(a + b) }\n',
    "pas": "var a, b: int64;\nbegin\n  readln(a, b);\n  writeln(a + b)\nend.\n",
    "rb": "puts gets.split.sum(&:to_i)\n",
    "lua": 'local a, b = io.read("n", "n")\nprint(a + b)\n',
}

HOGS = {
    "py3": "blocks = [b'x' * 1000000 + bytes(i) for i in range(400)]\n",
    "java": "class Main { public static void main(String[] a) { System.out.println(new long[50000000].length); } }",
    "js": "const all = []; for (let i = 0; i < 50; i++) all.push(new Array(1e6).fill(i + 0.5));",
}


def available():
    return [line.split()[0] for line in gradefs("doctor").stdout.splitlines() if line.split()[1:2] == ["ok"]]


def need(*languages):
    if missing := set(languages) - set(available()):
        pytest.skip(f"no toolchain for {missing}")


def configured(folder, text):
    return "--config", write_tree(folder, {"gradefs.conf": text}) / "gradefs.conf"


@pytest.mark.parametrize("language", RIGHT)
def test_right_answer_is_accepted_and_nonsense_does_not_compile(tmp_path, language):
    need(language)
    sources = {f"right.{language}": "\ufeff" + RIGHT[language].replace("\n", "\r\n"), f"bad.{language}": "} nonsense ("}
    right, bad = judge(tmp_path, sources, problem=ONE_CASE).values()
    assert (right["verdict"], right["language"]) == ("AC", language), right
    assert bad["verdict"] == "CE" and bad["compile_error"].startswith("Main:\n")
    assert "Main." in bad["compile_error"]


@pytest.mark.parametrize("cgroups", ["auto", "off"])
def test_managed_runtimes_that_run_out_of_memory_get_mle(tmp_path, cgroups):
    need(*HOGS)
    sources = {f"hog.{language}": source for language, source in HOGS.items()}
    # Only a program in a cgroup has no cap on its address space.
    sources["where.py"] = ("import resource, sys\nsys.exit(open('/proc/self/cgroup').read().count('gradefs') and "
                           "resource.getrlimit(resource.RLIMIT_AS)[0] == -1 and 'in a cgroup' or 'sampled')\n")
    results = judge(tmp_path, sources, "--set", f"cgroups={cgroups}", problem=ONE_CASE)
    where = cases(results.pop("where.py"))["1"]["stderr"].strip()
    assert where == ("in a cgroup" if cgroups == "auto" and "cgroups" in available() else "sampled")
    assert verdicts(results) == {f"hog.{language}": "MLE" for language in HOGS}


def test_java_runs_whatever_its_file_package_and_class_are_called(tmp_path):
    need("java")
    sources = {"my homework (2).java": "package tarea.uno;\n// public class Wrong\nclass Helper {}\n"
                                       "public class Solución { %s }" % JAVA_MAIN,
               "library.java": "public class Library {}"}
    named, library = judge(tmp_path, sources, problem=ONE_CASE).values()
    assert named["verdict"] == "AC", named
    assert library["verdict"] == "CE" and "static void main" in library["compile_error"]


def test_library_with_nothing_to_run_is_ce(tmp_path):
    need("go", "rs", "pas")
    sources = {"a.go": "package library\n", "b.rs": '#![crate_type="lib"]\n',
               "c.pas": "unit Main; interface implementation end.\n"}
    assert verdicts(judge(tmp_path, sources)) == dict.fromkeys(sources, "CE")


def test_statically_linked_cpp_has_threads_and_exceptions(tmp_path):
    source = ('#include <cstdio>\n#include <thread>\nthread_local long long a, b;\nint main() { std::thread([] {\n'
              'try { scanf("%lld %lld", &a, &b); throw a + b; }\n'
              'catch (long long sum) { printf("%lld", sum); } }).join(); }')
    assert judge(tmp_path, {"a.cpp11": source})["a.cpp11"]["verdict"] == "AC"


def test_source_saved_as_utf16_or_with_a_capital_extension_is_graded(tmp_path):
    sources = {"notepad.c": SUM_C.encode("utf-16"), "LOUD.PY": SUM_PY}
    assert verdicts(judge(tmp_path, sources)) == {"notepad.c": "AC", "LOUD.PY": "AC"}


def test_only_the_old_id_c_may_exit_with_any_status(tmp_path):
    sources = {"a.c": SUM_C.replace("a + b); }", "a + b); return 3; }")}
    assert judge(tmp_path, sources)["a.c"]["verdict"] == "RTE"
    assert judge(tmp_path, sources, "--language", "c")["a.c"]["verdict"] == "AC"


def test_output_only_takes_a_zip_as_it_is_or_as_a_data_url(tmp_path):
    problem = {f"cases/{name}.{side}": "7\n" for name in "abcd" for side in ("in", "out")}
    problem["settings.json"] = json.dumps({"Limits": {"OutputLimit": 100}})
    outputs = zipped({"mine/a.out": "7\r\n", "mine\\b.out": "8\n", "d.out": "7" + " " * 100, "notes.txt": "hello"})
    url = b"data:application/zip;base64," + base64.b64encode(outputs)
    results = judge(tmp_path, {"a.zip": outputs, "b.cat": url, "c.cat": "data:;base64,AAAA"}, problem=problem)
    for name in ("a.zip", "b.cat"):
        assert verdicts(cases(results[name])) == {"a": "AC", "b": "WA", "c": "RTE", "d": "OLE"}
        assert results[name]["score"] == 0.25
    assert results["c.cat"]["verdict"] == "CE"


def test_output_only_text_is_the_output_of_the_case_main(tmp_path):
    problem = {"cases/Main.in": "", "cases/Main.out": "42\n"}
    assert verdicts(judge(tmp_path, {"a.cat": "42", "b.cat": "41"}, problem=problem)) == {"a.cat": "AC", "b.cat": "WA"}


def test_operator_adds_a_language_and_changes_another(tmp_path):
    config = configured(tmp_path, "[language shell]\nextensions = .SH\ncompile = sh -n {main}\nrun = sh {main}\n"
                                  "environment = BONUS=0\n"
                                  "[language c11-gcc]\ncompile = gcc -Dadd=+ -o program {sources}\n")
    sources = {"a.sh": "read a b; echo $((a + b + ${BONUS:-1}))\n", "b.sh": "if\n",
               "c.c": SUM_C.replace("a + b", "a add b")}
    assert verdicts(judge(tmp_path, sources, *config)) == {"a.sh": "AC", "b.sh": "CE", "c.c": "AC"}
    assert judge(tmp_path, {"c.c": sources["c.c"]})["c.c"]["verdict"] == "CE", "other flags are another cache entry"


def test_toolchain_that_is_missing_or_outside_usr_is_not_offered(tmp_path):
    tool = write_tree(tmp_path, {"tool": "#!/bin/sh\n"}) / "tool"
    tool.chmod(0o755)
    config = configured(tmp_path, f"[language home]\nrun = {tool}\n[language lua]\nrun = no-such-lua {{main}}\n")
    results = judge(tmp_path, {"a.home": "x", "b.lua": "x", "c.py": SUM_PY}, *config)
    assert "not under /usr" in results["a.home"]["error"]
    assert "apt install lua" in results["b.lua"]["error"]
    assert [line for line in gradefs("doctor", *config).stdout.splitlines() if line.split()[:2] == ["lua", "missing"]]


@pytest.mark.parametrize("section, complaint", [
    ("[language x]\nname = X", "needs a command"),
    ("[language x]\nrunn = sh", 'no key "runn"'),
    ("[language x]\nrun = sh {mian}", "no placeholder {mian}"),
    ("[language x]\nrun = sh 'a", "quotes"),
    ("[language x]\nrun = 'sh {main}'", "Remove the quotes"),
    ("[language java]\nallowance = lots", "must be a size"),
    ("[language x]\nlike = cobol", "built-in or earlier language"),
    ("[language java]\nout_of_memory = /(/", "not a regular expression"),
    ("[language cat]\nrun = cat", "runs no program"),
])
def test_bad_language_section_is_refused_by_name(tmp_path, section, complaint):
    done = gradefs("judge", SUM, SUM / "tests/ac.py", *configured(tmp_path, section + "\n"), status=3)
    assert complaint in done.stderr and section.splitlines()[0] in done.stderr
