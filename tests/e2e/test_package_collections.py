"""--problems, judge and batch agree on what one package is and on what it is called."""
import shutil

import pytest

from batches import guess, make_work
from grader import Grader
from harness import gradefs, write_tree

CASE = {"1.in": "1\n", "1.out": "42\n"}
ONE_PACKAGE = {
    "plain, with folders": {**CASE, "solutions/solution.py": "print(42)", "statements/es.markdown": "x"},
    "plain, in capitals": {"1.IN": "1\n", "1.OUT": "42\n"},
    "omegaUp, in capitals": {"Cases/1.in": "1\n", "Cases/1.out": "42\n"},
    "ICPC, with no problem.yaml": {"data/secret/1.in": "1\n", "data/secret/1.ans": "42\n", ".timelimit": "1\n"},
}


def judged(tmp_path, problem, *options):
    answer = write_tree(tmp_path, {"answer.cat": "42\n"}) / "answer.cat"
    return gradefs("judge", problem, answer, *options).stdout


def installed(g):
    return sorted(path.name for path in (g / "problems").iterdir())


@pytest.mark.parametrize("form", ONE_PACKAGE)
def test_folder_that_judge_takes_for_one_package_is_installed_as_one(tmp_path, form):
    folder = write_tree(tmp_path / "answer", ONE_PACKAGE[form])
    assert judged(tmp_path, folder) == judged(tmp_path, "answer", "--set", f"problems={folder}")
    with Grader(tmp_path, problems=folder, runners=0) as g:
        assert installed(g) == ["answer"]


def test_every_kind_of_archive_goes_by_its_alias(tmp_path):
    files = write_tree(tmp_path / "files", CASE)
    folder = write_tree(tmp_path / "all", {"old.rar": "", "scratch.in": ""})
    write_tree(folder / "e", CASE)
    for name, kind in (("a.tgz", "gztar"), ("b.ZIP", "zip"), ("c.tar", "tar"), ("d.tar.gz", "gztar")):
        shutil.move(shutil.make_archive(tmp_path / "packed", kind, files), folder / name)
    with Grader(tmp_path, problems=folder, runners=0) as g:
        assert installed(g) == list("abcde")
    assert "old.rar is left out" in g.log.read_text() and "the cases at its top are left out" in g.log.read_text()
    for alias in "abcde":
        assert judged(tmp_path, alias, "--set", f"problems={folder}") == judged(tmp_path, files)


def test_batch_finds_a_tgz(tmp_path):
    work = make_work(tmp_path / "work", {"a": [guess("ana", problem="packed")]})
    shutil.move(shutil.make_archive(tmp_path / "p", "gztar", work / "problems/guess"), work / "problems/packed.tgz")
    gradefs("batch", "run", "--run-id=a", work)
    assert ",packed,cat,AC," in gradefs("batch", "export", work).stdout


@pytest.mark.parametrize("key", ["maxScore", "max-score", "max_socre", "MAXSCORE"])
def test_batch_refuses_a_misspelt_key(tmp_path, key):
    work = make_work(tmp_path, {"a": [guess("ana", **{key: 10})]})
    assert f'"{key}". Did you mean "max_score"?' in gradefs("batch", "run", "--run-id=a", work, status=3).stderr


def test_batch_still_allows_other_keys(tmp_path):
    others = dict.fromkeys(["min_score", "raw_score", "score", "max_time", "max_size", "uid", "language_version"], 1)
    work = make_work(tmp_path, {"a": [guess("ana", **others)]})
    gradefs("batch", "run", "--run-id=a", work)
    assert "ana,guess,cat,AC,1,1,1" in gradefs("batch", "export", work).stdout
