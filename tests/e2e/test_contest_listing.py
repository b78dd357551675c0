"""runs.json, find/, teams.json, and the state and revision in contest.json."""
from urllib.parse import quote

import pytest

from contests import Hall, ago, contest_files, result
from grader import AC
from https import server_fixture  # noqa: F401


@pytest.fixture
def hall(server):
    return Hall(server)


def ids(person, path="runs.json"):
    return [run["id"] for run in person.json(quote(path))["runs"]]


def test_listing_has_only_what_the_reader_may_open_and_can_be_filtered(hall):
    hall.install(contest_files(people='id,name,team,role\nana,Ana,owls,team\nfay,Fay,"a,b=c",team\njudy,Judy,,jury\n'))
    hall.judy.decide("start")
    half = result(True, False)
    for person, name, verdict in [(hall.ana, "A.py", half), (hall.judy, "A.c", AC), (hall.fay, "B.py", AC)]:
        person.submit(name)
        hall.judge(verdict)
    hall.ana.submit("B.py")

    assert (ids(hall.judy), ids(hall.ana), ids(hall.fay)) == ([4, 3, 2, 1], [4, 1], [3])
    assert [(run["verdict"], "points" in run) for run in hall.ana.json("runs.json")["runs"]] == [
        ("pending", False), ("WA", False)]
    for terms, wanted in {"problem=a": [2, 1], "problem=other,verdict=ac": [3], "team=": [2], "team=a%2Cb%3Dc": [3],
                          "language=py3,before=4": [3, 1], "verdict=pending": [4], "problem=none": []}.items():
        assert ids(hall.judy, f"find/{terms}") == wanted, terms
    assert ids(hall.fay, "find/team=owls") == ids(hall.fay, "find/team=") == []
    assert not any(hall.judy.has(f"find/{terms}") for terms in ("colour=red", "before=soon", "A"))
    assert not hall.stranger.has("runs.json") and not hall.ana.has("teams.json")


def test_listing_goes_back_a_page_at_a_time_with_the_points_that_count(hall):
    terms = f"due: {ago(hours=1)}\nlate_penalty: 10%/day\nmax_pending: 200\n"
    hall.install(contest_files(terms, main="homework.yaml"))
    for number in range(101):
        (hall.judy if number == 50 else hall.ana).submit("echo.py", f"# {number}")
    hall.judy.write("runs/1/override", "PA 0.5 half\n")
    assert (ids(hall.judy), hall.judy.json("runs.json")["before"]) == (list(range(101, 1, -1)), 2)
    (oldest,) = hall.judy.json("find/before=2")["runs"]
    assert (oldest["points"] / oldest["max_points"], oldest["days_late"]) == (0.45, 1)
    assert len(ids(hall.ana)) == 100 and hall.ana.json("runs.json")["before"] is None

    hall.judy.decide("extend 2h owls")
    assert hall.ana.json("find/before=2")["runs"][0]["days_late"] == 0
    assert {team["id"]: team["extension"] for team in hall.judy.json("teams.json")} == {"owls": 7200, "foxes": 0}


def test_description_changes_only_with_what_concerns_its_reader(hall):
    hall.install(contest_files())
    readers = {"ana": hall.ana, "judy": hall.judy, "stranger": hall.stranger}

    def noticed(change):
        before = {name: reader.read("contest.json") for name, reader in readers.items()}
        change()
        return [name for name, reader in readers.items() if reader.read("contest.json") != before[name]]

    assert noticed(lambda: hall.judy.decide("start")) == ["ana", "judy", "stranger"]
    assert hall.ana.json("contest.json")["state"].keys() == {"name", "start", "freeze", "end"}
    assert noticed(lambda: hall.fay.submit("A.py")) == noticed(hall.judge) == ["judy"]
    assert noticed(lambda: hall.abe.submit("A.py")) == noticed(hall.judge) == ["ana", "judy"]
    assert noticed(lambda: hall.fay.write("questions/new/q", "Why?\n")) == ["judy"]
    assert noticed(lambda: hall.judy.write("announcements", "Lunch\n")) == ["ana", "judy"]
