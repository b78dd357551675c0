"""Questions, answers and announcements."""
import errno
import json
import subprocess

import pytest

from contests import PEOPLE, Hall, Person, Refused, contest_files, zipped
from https import Server
from queueing import assert_clean, refused


@pytest.fixture(name="hall")
def hall_fixture(tmp_path, certificates):
    with Server(tmp_path, certificates, max_questions=3) as server:
        hall = Hall(server)
        hall.install(contest_files())
        yield hall


def clarifications(person):
    lines = map(json.loads, person.read("event-feed.ndjson").splitlines())
    found = [line["data"] for line in lines if line["type"] == "clarifications"]
    assert found == person.json("clics/clarifications.json")
    return [(each["id"], each["text"], each.get("reply_to_id"), each.get("problem_id")) for each in found]


def test_answer_reaches_only_the_team_that_asked_unless_it_is_announced(hall):
    hall.judy.decide("start")
    hall.ana.write("questions/new/a.txt", "\ufeffIs n > 0?\r\nAnd m?\r\n")
    hall.fay.write("questions/new/question", "May we print?")
    assert hall.judy.read("questions/unanswered") == "1 owls Is n > 0?\\nAnd m?\n2 foxes May we print?\n"
    hall.judy.write("questions/1/answer", "Yes.")
    hall.judy.write("questions/1/answer", "Both.")
    hall.judy.write("questions/2/announce", "Printing is free.\nAsk a runner.")
    hall.restart(hall.server.kill)

    assert hall.abe.read("questions/1/question") == "Is n > 0?\nAnd m?\n"
    assert hall.abe.read("questions/1/answer") == "Yes.\n\nBoth.\n" and hall.abe.read("questions/1/problem") == "echo\n"
    assert hall.fay.read("questions/2/answer") == "Printing is free.\nAsk a runner.\n"
    assert hall.ana.read("announcements").split(" ", 1)[1] == "Printing is free.\n    Ask a runner.\n"
    assert hall.fay.list("questions") == ["new/", "unanswered", "2/"]
    assert {hall.fay.ask("GET", f"questions/{number}/").status for number in (1, 3, 5, 9)} == {404}
    announced = ("5", "Printing is free.\nAsk a runner.")
    assert clarifications(hall.ana) == [("1", "Is n > 0?\nAnd m?", None, "echo"), ("3", "Yes.", "1", "echo"),
                                        ("4", "Both.", "1", "echo"), (*announced, None, None)]
    assert clarifications(hall.fay) == [("2", "May we print?", None, None), (*announced, "2", None)]
    assert clarifications(hall.owlsfan) == [(*announced, None, None)] and len(clarifications(hall.judy)) == 5
    assert [(line["event"], line["by"]) for line in hall.server.ledger_file() if "message" in line] == [
        ("question", "ana"), ("question", "fay"), *[("answer", "judy")] * 3]
    assert_clean(hall.server.state)


def test_question_before_the_start_tells_nothing_of_the_problems(hall):
    hall.ana.write("questions/new/A", "What is it?")
    assert not hall.ana.has("questions/1/problem") and clarifications(hall.ana) == [("1", "What is it?", None, None)]


def test_sending_again_repeats_nothing_and_a_bad_message_is_refused(hall):
    for _ in range(2):
        hall.ana.write("questions/new/q", "Why?")
    for _ in range(2):
        hall.judy.write("questions/1/answer", "Because.")
    for person, path, text, reason in [
            (hall.ana, "questions/new/q", " \n", "empty"), (hall.ana, "questions/new/q", b"caf\xe9", "UTF-8"),
            (hall.ana, "questions/new/q", "x" * 9000, "413"), (hall.ana, "questions/1/answer", "Mine", "Only the jury"),
            (hall.ana, "announcements", "Hello", "Only the jury"), (hall.ana, "questions/1/announce", "Hello", "403"),
            (hall.owlsfan, "questions/new/q", "Who?", "Only a team"), (hall.judy, "questions/2/answer", "No", "404")]:
        with pytest.raises(Refused, match=reason):
            person.write(path, text)
    assert len(clarifications(hall.judy)) == 2
    hall.abe.write("questions/new/q", "Why?")
    hall.abe.write("questions/new/q", "\x1b[2Jclear")
    assert hall.judy.read("questions/4/question") == "\\x1b[2Jclear\n"
    with pytest.raises(Refused, match="max_questions"):
        hall.ana.write("questions/new/q", "One more")
    hall.judy.decide("start\nend")
    with pytest.raises(Refused, match="Question 3 has no answer"):
        hall.judy.decide("finalize")


def test_feeds_follower_is_woken_by_its_answer(hall):
    hall.ana.write("questions/new/q", "Why?")
    token = json.loads(hall.ana.read("event-feed.ndjson").splitlines()[-1])["token"]
    follower = Person(hall.server.client("ana")).inside("cup")
    follower.client.send("GET", f"{follower.top}feed/{token}")
    hall.judy.write("questions/1/answer", "Because.")
    assert json.loads(follower.client.reply().body.splitlines()[0])["data"]["text"] == "Because."


def test_one_write_on_a_mount_is_one_announcement_however_it_is_made(idle, tmp_path):
    g = idle
    (g / "contests/cup.zip").write_bytes(zipped(contest_files()))
    assert g.wait("cup.zip").startswith("INSTALLED")
    (tmp_path / "note").write_text("third\nwith no last newline")
    script = f"echo first > $1; printf 'second\\nin two lines\\n' >> $1; cat {tmp_path}/note >> $1; : >> $1"
    subprocess.run(["bash", "-ec", script, "bash", g / "contests/cup/announcements"], check=True, timeout=60)
    assert [line["text"] for line in g.ledger("announcement")] == [
        "first", "second\nin two lines", "third\nwith no last newline"]
    with refused(errno.EACCES):
        (g / "contests/cup/questions/new/q").write_text("Staff do not ask")
    assert "Only a team" in g.read("contests/cup/questions/rejected")


def test_clarifications_of_a_large_contest_are_made_at_once(hall):
    """Only then does a stat know their size: a file that takes long has that of its last reading."""
    hall.install(contest_files(people=PEOPLE + "".join(f"t{n},Team {n},,team\n" for n in range(1000))))
    hall.judy.write("announcements", "Lunch is served.\n")
    size = hall.ana.json("clics/clarifications.json?stat")["size"]
    assert size == len(hall.ana.read("clics/clarifications.json"))
    assert clarifications(hall.ana) == [("1", "Lunch is served.", None, None)]
