"""ICPC's Contest API."""
import json

import pytest

from apis import COLLECTIONS, submission, unzipped
from contests import ago, contest_files
from https import BOUNDARY, CLOSING, MULTIPART
from sites import Site, SiteHall

CUP = "/api/contests/cup"
PEOPLE = "id,name,team,role,group\nana,Ana,owls,team,young ones\nfay,Fay,red foxes,team,old\njudy,Judy,,jury,\n"


@pytest.fixture(name="hall")
def hall_fixture(tmp_path, certificates):
    with Site(tmp_path, certificates) as site:
        hall = SiteHall(site)
        hall.install(contest_files(f"start_time: {ago(hours=1)}\nduration: 5:00:00\n"
                                   "scoreboard_freeze_duration: 1:00:00\n", PEOPLE))
        yield hall


def form(*fields):
    """Each field is a name, a file's name or None, and bytes."""
    def part(name, filename, content):
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"'
        return (head + (f'; filename="{filename}"' if filename else "") + "\r\n\r\n").encode() + content + b"\r\n"
    return b"".join(part(*field) for field in fields) + CLOSING


def test_domjudges_client_is_told_only_of_allowed_languages_and_each_has_an_extension(hall):
    client = hall.server.visitor("ana", headers={"User-Agent": "domjudge-submit-client (python-requests)"})
    hall.server.add_account("ana")
    assert client.get("/api/contests").json[0]["shortname"] == "cup"
    assert all(language["extensions"] for language in client.get(f"{CUP}/languages").json)
    hall.install(contest_files("duration: 1h\nlanguages: [py, java, cpp17-gcc]\n", PEOPLE))
    assert {each["id"]: each["extensions"][0] for each in client.get(f"{CUP}/languages").json} == {
        "py3": "py", "java": "java", "cpp17-gcc": "cpp17-gcc"}


def test_endpoints_filters_and_errors(hall):
    run = hall.ana.submit("A.py", "# owl")
    hall.judge()
    hall.fay.submit("B.py")
    hall.ana.write("questions/new/A", "Why?")
    hall.judy.write("questions/1/answer", "Because.")
    hall.install(contest_files("standings: staff\nduration: 1:00:00\n", PEOPLE), "closed")
    jury, visitor, outsider = hall.server.program("judy"), hall.server.visitor(), hall.server.program("eve")
    assert visitor.get("/api/").json["version"] == visitor.get("/api/v4").json["version"] == "2026-01"
    assert [[each["id"] for each in client.get("/api/contests").json] for client in (jury, visitor, outsider)] == [
        ["closed", "cup"], ["cup"], ["cup"]]
    assert visitor.get("/api/v4/contests/cup").headers["Access-Control-Allow-Origin"] == "*"

    access = {each["type"]: set(each["properties"]) for each in jury.get(f"{CUP}/access").json["endpoints"]}
    assert access.keys() == {"contest", "state", *COLLECTIONS}
    for line in jury.get(f"{CUP}/event-feed?stream=false").body.splitlines():
        assert json.loads(line)["data"].keys() <= access[json.loads(line)["type"]]
    for name in COLLECTIONS:
        for each in jury.get(f"{CUP}/{name}").json[:2]:
            assert jury.get(f"{CUP}/{name}/{each['id']}").json == each
    assert [each["id"] for each in jury.get(f"{CUP}/submissions?team_id=owls&problem_id=echo").json] == [str(run)]
    assert [each["text"] for each in jury.get(f"{CUP}/clarifications?from_team_id=").json] == ["Because."]
    young = next(group["id"] for group in jury.get(f"{CUP}/groups").json if group["name"] == "young ones")
    assert [row["team_id"] for row in visitor.get(f"{CUP}/scoreboard?group_id={young}").json["rows"]] == ["owls"]
    assert b"first_to_solve" in visitor.get(f"{CUP}/scoreboard").body
    assert b"first_to_solve" not in visitor.get(f"{CUP}/scoreboard?strict=1").body
    source = jury.get(f"{CUP}/submissions/{run}/files")
    assert source.status == 200 and list(unzipped(source.body).values()) == [b"# owl"], source.body
    assert hall.server.program("ana").get(f"{CUP}/account").json["team_id"] == "owls"

    for client, path, status in [
            (jury, "/api/none", 404), (jury, "/api/contests/none", 404), (jury, f"{CUP}/none/42", 404),
            (jury, f"{CUP}/submissions/999", 404), (jury, f"{CUP}/scoreboard?group_id=none", 400),
            (jury, f"{CUP}/event-feed?since_id=9", 400), (jury, f"{CUP}/event-feed?since_token=9", 400),
            (visitor, "/api/contests/closed", 404), (visitor, f"{CUP}/submissions/{run}/files", 401),
            (hall.server.program("fay"), f"{CUP}/submissions/{run}/files", 404),
            (hall.server.visitor("judy", "guess"), CUP, 401)]:
        reply = client.get(path)
        assert (reply.status, reply.json["code"]) == (status, status) and reply.json["message"], path


def test_submitting_in_both_forms_keeps_every_byte(hall):
    team, jury = hall.server.program("ana"), hall.server.program("judy")
    files = {"main.py": b"# coding: latin-1\n# \xf1\nimport two\n", "two.py": b"# " + b"x" * 100000, "empty.py": b""}
    created = team.post(f"{CUP}/submissions", submission(files, team_id="owls"))
    assert created.status == 201 and team.get(created.headers["Location"]).json == created.json
    assert unzipped(team.get("/api/" + created.json["files"][0]["href"]).body) == files
    fields = [("problem", None, b"echo"), ("language", None, b"py3"), *(("code[]", *file) for file in files.items())]
    assert team.post(f"{CUP}/submissions", form(*fields), MULTIPART).json == created.json
    assert team.post(f"{CUP}/submissions", form(*fields, fields[-1], fields[2]), MULTIPART).status == 400
    assert team.post(f"{CUP}/submissions", form(*fields[:2]), MULTIPART).status == 400

    foxes = next(each["id"] for each in jury.get(f"{CUP}/teams").json if each["name"] == "red foxes")
    sent = [jury.post(f"{CUP}/submissions", submission(team_id=foxes, time=ago(minutes=minutes))).json
            for minutes in (50, 40)]
    assert [(each["team_id"], each["contest_time"][:4]) for each in sent] == [(foxes, "0:10"), (foxes, "0:20")]


def test_bad_submission_is_refused_and_makes_no_run(hall):
    team, jury = hall.server.program("ana"), hall.server.program("judy")
    for client, body, status in [
            (team, submission(time=ago(minutes=50)), 403), (team, submission(team_id="foxes"), 403),
            (team, submission(id="7"), 400), (team, submission(problem_id="none"), 404),
            (team, submission(language_id="klingon"), 400), (team, submission(language_id=None), 400),
            (team, {**submission(), "files": []}, 400), (team, {**submission(), "files": [{"data": "AAAA"}]}, 400),
            (team, b"[", 400), (jury, submission(), 400), (jury, submission(team_id="none"), 400),
            (hall.server.program("eve"), submission(), 403), (hall.server.visitor(), submission(), 401)]:
        reply = client.post(f"{CUP}/submissions", body)
        assert (reply.status, reply.json["code"]) == (status, status), body
    assert jury.send("PATCH", CUP, {}).reply().status == 400
    assert jury.get(f"{CUP}/submissions").json == []


def read_until(feed, kind, **members):
    """The lines up to the first of this type whose data has these members."""
    lines = []
    for line in map(json.loads, filter(bytes.strip, feed)):
        lines.append(line)
        if line["type"] == kind and members.items() <= (line["data"] or {}).items():
            return lines
    raise AssertionError(f"the feed ended after {lines}")


def test_feed_goes_on_by_role_resumes_after_a_restart_and_ends(hall):
    def open_feed(client, query=""):
        return client.send("GET", f"{CUP}/event-feed{query}").link.getresponse()
    site = hall.server
    jury, public = open_feed(site.program("judy")), open_feed(site.visitor())
    assert jury.headers["Content-Type"] == "application/x-ndjson"
    hall.judy.decide("freeze")
    hall.ana.submit("A.py")
    hall.judge()
    token = read_until(jury, "judgements", id="1")[-1]["token"]
    hall.fay.submit("A.py")
    assert "judgements" not in {line["type"] for line in read_until(public, "submissions", id="2")}
    assert site.visitor().get(f"{CUP}/event-feed?since_token={token}").status == 400

    hall.restart()
    jury, public = open_feed(site.program("judy"), f"?since_token={token}"), open_feed(site.visitor())
    hall.judge()
    read_until(jury, "judgements", id="2")
    hall.judy.decide("end\nthaw\nfinalize")
    lines = [json.loads(line) for line in public.read().splitlines() if line]
    assert {line["id"] for line in lines if line["type"] == "judgements"} == {"1", "2"}
    assert lines[-1]["data"]["end_of_updates"]
