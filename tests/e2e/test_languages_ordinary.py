"""An ordinary program that works in a shell works in the box, up to the problem's limits and no lower ones."""
import json

import pytest

from harness import gradefs, write_tree
from judging import cases, judge, verdicts
from ordinary_programs import LONG_OUTPUT, MEMORY_LIMIT, SOURCES, verdict_of
from test_languages import need

LIMITS = json.dumps({"Limits": {"TimeLimit": "20s", "OverallWallTimeLimit": "600s", "MemoryLimit": MEMORY_LIMIT,
                                "OutputLimit": "1MiB"}})
SAYS_OK = {"cases/1.in": "", "cases/1.out": "ok\n", "settings.json": LIMITS}


@pytest.mark.parametrize("cgroups", ["auto", "off"])
@pytest.mark.parametrize("language", SOURCES)
def test_ordinary_program_gets_the_verdict_that_it_deserves(tmp_path, language, cgroups):
    need(language)
    source, problem = SOURCES[language], {"settings.json": LIMITS}
    for act in source.acts:
        problem[f"cases/{act}.in"] = act + "\n"
        problem[f"cases/{act}.out"] = LONG_OUTPUT if act.startswith("long_") else "ok\n"
    name = f"a.{language}"
    result = judge(tmp_path, {name: source.text()}, "--set", f"cgroups={cgroups}", problem=problem)[name]
    assert result["verdict"] not in ("CE", "JE"), result
    assert cases(result).keys() == source.acts.keys()
    wrong = [json.dumps(case) for act, case in cases(result).items() if case["verdict"] != verdict_of(act)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("language", ["c11-gcc", "c11-clang"])
def test_c_program_may_use_names_that_standard_c_leaves_free(tmp_path, language):
    need(language)
    own = ("#include <math.h>\n#include <stdio.h>\n#include <string.h>\nint y1, index, unix, typeof;\n"
           'int getline(char s[], int n) { return n; }\nint main(void) { puts("ok"); return getline(0, y1); }\n')
    broken = "#include <math.h>\nint main(void) { return M_PI + misspelt; }\n"
    own, broken = judge(tmp_path, {"own.c": own, "broken.c": broken}, "--language", language, problem=SAYS_OK).values()
    assert own["verdict"] == "AC", own
    assert "misspelt" in broken["compile_error"] and broken["compile_error"].count("error:") == 1


def test_own_compile_command_has_no_fallback(tmp_path):
    config = write_tree(tmp_path, {"conf": "[language strict]\nlike = c11-gcc\n"
                                           "compile = gcc -Wall -Werror -o program {sources}\n"}) / "conf"
    right = '#include <stdio.h>\nint main(void) { puts("ok"); }\n'
    sources = {"a.strict": right, "b.strict": right + "static int unused;\n"}
    results = judge(tmp_path, sources, "--config", config, problem=SAYS_OK)
    assert verdicts(results) == {"a.strict": "AC", "b.strict": "CE"}


def test_latin1_in_a_comment_is_harmless_and_is_noted(tmp_path):
    need("java", "rs", "go", "rb")
    sources = {"a.py": b"# \xdcbung\nprint('ok')\n",
               "b.py": b"# coding: utf-8\n# \xdcbung\nprint('ok')\n",
               "c.java": b'// \xdcbung\nclass A { public static void main(String[] a) { System.out.print("ok"); } }',
               "d.rs": b'// \xdcbung\nfn main() { print!("ok"); }',
               "e.go": b'// \xdcbung\npackage main\nimport "os"\nfunc main() { os.Stdout.WriteString("ok") }',
               "f.rb": b"title = '\xdcbung'\nputs 'ok'\n"}
    results = judge(tmp_path, sources, problem=SAYS_OK)
    assert verdicts(results) == dict.fromkeys(sources, "AC")
    assert all("not saved as UTF-8" in result["source_note"] for result in results.values())
    assert "not saved as UTF-8" in gradefs("judge", tmp_path / "problem", tmp_path / "class/a.py").stdout


def test_source_whose_bytes_have_a_meaning_is_left_as_it_is(tmp_path):
    sources = {"a.py": b"#!/usr/bin/python3\n# -*- coding: latin-1 -*-\nprint('ok' * (ord('\xdc') == 220))\n",
               "b.c": b'#include <stdio.h>\nint main(void) { puts(sizeof "\xdc" == 2 ? "ok" : "no"); }\n'}
    results = judge(tmp_path, sources, problem=SAYS_OK)
    assert verdicts(results) == dict.fromkeys(sources, "AC")
    assert not any("source_note" in result for result in results.values())


def test_library_is_precompiled_once_for_all_submissions(tmp_path):
    config = write_tree(tmp_path, {"conf": f"cache = {tmp_path}/cache\n[language shared]\n"
                                           "precompile = sh -c 'od -N8 /dev/urandom > number'\n"
                                           "compile = sh -c 'cat {precompiled}/number; exit 1'\nrun = true\n"}) / "conf"
    results = judge(tmp_path, {"a.shared": "a", "b.shared": "b"}, "--config", config, problem=SAYS_OK)
    [message] = {result["compile_error"] for result in results.values()}
    assert "0000010" in message


def test_prelinked_c_library_changes_no_result(tmp_path):
    sources = {
        "plain.c": "#include <stdio.h>\n#include <math.h>\nvolatile double x;\n"
                   "int main() { puts(cos(x) ? \"ok\" : \"\"); }",
        "own_qsort.c": "int puts(const char *);\nconst char *qsort(void) { return \"ok\"; }\n"
                       "int qsort_r;\nint main() { puts(qsort()); }",
        "own_write.c": "int puts(const char *);\nint write, read, index;\nint main() { puts(\"ok\"); }",
        "undefined.c": "int missing(void);\nint main() { return missing(); }",
        "throws.cpp": "#include <cstdio>\nint main() { try { throw \"ok\"; } catch (const char *s) { puts(s); } }"}
    config = write_tree(tmp_path, {"conf": "[language c11-gcc]\nprecompile =\n[language cpp20-gcc]\nprecompile =\n"})
    quick, plain = (judge(tmp_path / name, sources, *options, problem=SAYS_OK)
                    for name, options in (("quick", ()), ("plain", ("--config", config / "conf"))))
    assert verdicts(quick) == verdicts(plain) == {**dict.fromkeys(sources, "AC"), "undefined.c": "CE"}
    for results in (quick, plain):
        assert "collect2: error" in results["undefined.c"]["compile_error"]


def test_static_program_has_the_index_that_exceptions_need_on_arm64(tmp_path):
    source = ("#include <link.h>\n#include <cstdio>\nint look(dl_phdr_info *info, size_t, void *) {\n"
              "for (int i = 0; i < info->dlpi_phnum; i++)\n"
              "if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME) puts(\"ok\");"
              "return 1; }\nint main() { dl_iterate_phdr(look, 0); }\n")
    assert verdicts(judge(tmp_path, {"a.cpp11": source}, problem=SAYS_OK)) == {"a.cpp11": "AC"}
