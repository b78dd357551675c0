"""Installing problems by copying them into a live mount."""
import errno
import json
import shutil
import subprocess

import pytest

from harness import GRADEFS, eventually, write_tree
from queueing import refused, running

DOUBLE = "print(2 * int(input()))\n"


def package(folder, form, files):
    return shutil.make_archive(folder / "double", form, write_tree(folder / "files", files))


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_copied_package_grades_a_submission_that_follows_at_once(mounted, tmp_path, form):
    g = mounted(runners=1)
    archive = package(tmp_path, form, {"cases/1.in": "4\r\n", "solutions/solution.py": DOUBLE})
    subprocess.run(["cp", archive, g / "problems"], check=True, timeout=60)
    (g / "queue/new/double.py").write_text(DOUBLE)
    assert g.wait("double.py").startswith("AC")
    assert g.read("problems/double/cases/1.out") == "8\n"
    assert g.wait(archive.rsplit("/")[-1]) == "INSTALLED " + g.ledger("problem")[-1]["version"]


def test_run_keeps_its_version_and_a_bad_package_keeps_the_previous_one(idle, tmp_path):
    def install(number, files):
        shutil.copy(package(tmp_path / str(number), "zip", files), idle / "problems")
        return idle.wait("double.zip")

    first = install(1, {"1.in": "1", "1.out": "2\n"}).split()[1]
    idle.submit("double.py", DOUBLE)
    second = install(2, {"1.in": "2", "1.out": "4\n"}).split()[1]
    refusal = install(3, {"cases/1.in": "3", "cases/1.out": "6", "cases/2.in": "4"})
    assert refusal.startswith("REJECTED double.zip") and "2.in" in idle.read("queue/rejected/double.zip")
    assert idle.read("problems/double/cases/1.out") == "4\n"
    assert (idle.claim() / "input/cases/1.out").read_text() == "2\n"
    idle.submit("double.py", DOUBLE)
    assert [json.loads(idle.read(f"runs/{run}/job.json"))["input_hash"] for run in (1, 2)] == [first, second]


def test_read_of_a_large_file_never_mixes_two_versions(idle, tmp_path):
    def install(digit):
        shutil.copy(package(tmp_path / digit, "zip", {"1.in": digit * 300_000, "1.out": "2"}), idle / "problems")
        assert idle.wait("double.zip").startswith("INSTALLED")

    install("1")
    with (idle / "problems/double/cases/1.in").open("rb", buffering=0) as file:
        assert file.read(3) == b"111"
        install("2")
        with refused(errno.ESTALE):
            file.read(3)
    assert idle.read("problems/double/cases/1.in").startswith("222")


def test_submission_waits_for_an_upload_that_is_open(idle, tmp_path):
    with open(package(tmp_path, "zip", {"1.in": "1", "1.out": "2"}), "rb") as archive:
        with (idle / "problems/double.zip").open("wb") as upload:
            (idle / "queue/new/double.py").write_text(DOUBLE)
            idle.submit("sum.py", DOUBLE)
            assert idle.list("runs") == ["1"]
            upload.write(archive.read())
    eventually(lambda: idle.list("runs") == ["1", "2"])


def test_rename_does_not_hold_up_the_mount_for_an_upload_and_submit_tries_again(mounted, tmp_path):
    g = mounted(runners=0, upload_deadline="40s")
    source = write_tree(tmp_path, {"double.b.py": DOUBLE}) / "double.b.py"
    with open(package(tmp_path, "zip", {"1.in": "1", "1.out": "2"}), "rb") as archive:
        with (g / "problems/double.zip").open("wb") as upload, running(GRADEFS, "submit", g.mount, source) as submit:
            with refused(errno.EBUSY):
                g.submit("double.a.py", DOUBLE)
            g.submit("sum.py", DOUBLE)
            assert g.claim().name == "1.1" and submit.poll() is None
            upload.write(archive.read())
            upload.close()
            assert submit.wait(timeout=60) == 0
    (g / "queue/tmp/double.a.py").rename(g / "queue/new/double.a.py")
    assert g.list("runs") == ["1", "2", "3"] and g.ledger("rejected") == []


def test_upload_that_is_past_its_deadline_turns_no_rename_away(mounted):
    g = mounted(runners=0, upload_deadline="200ms")
    with (g / "problems/sum.zip").open("wb"):
        g.submit("sum.py", DOUBLE)
    assert g.list("runs") == ["1"]


def test_renamed_package_is_answered_at_once_and_wait_has_the_outcome(idle, tmp_path):
    idle.publish("problems/junk.zip", "not an archive", staged="queue/tmp/junk")
    assert idle.wait("junk.zip").startswith("REJECTED junk.zip")
    with open(package(tmp_path, "zip", {"1.in": "1", "1.out": "2"}), "rb") as archive:
        idle.publish("problems/double.zip", archive.read())
    assert idle.wait("double.zip").startswith("INSTALLED")


def test_what_is_not_a_package_is_refused_with_the_way_out(idle):
    with pytest.raises(PermissionError):
        (idle / "problems/folder").mkdir()
    for name in ["notes.txt", "v1.2.zip"]:
        with pytest.raises(OSError):
            (idle / "problems" / name).write_text("x")
    (idle / "problems/junk.zip").write_text("not an archive")
    assert "ALIAS.zip" in idle.wait("folder") and "ALIAS.zip" in idle.wait("notes.txt")
    assert "without a dot" in idle.wait("v1.2.zip") and idle.wait("junk.zip").startswith("REJECTED junk.zip")
    assert idle.list("problems") == ["factors", "mean", "sum"]
