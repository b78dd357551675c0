"""The API against ICPC's own schemas and DOMjudge's own client. Both need things from outside:

    CCS_SPECS        a checkout of github.com/icpc/ccs-specs, at the branch 2026-01; and python3-jsonschema
    DOMJUDGE_SUBMIT  the file submit/submit of github.com/DOMjudge/domjudge; and python3-requests
"""
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from apis import COLLECTIONS, submission
from contests import FIVE_HOURS, contest_files, result
from harness import eventually, write_tree
from sites import Site, SiteHall

pytestmark = pytest.mark.opt_in


def outside(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))


def strict_validators():
    """As the specification's own script does, they allow no property that it does not know."""
    jsonschema = pytest.importorskip("jsonschema")
    anchor = '"$comment": "ANCHOR_TO_INSERT_REQUIRE_STRICT_PROPERTIES"'
    schemas = {path.stem: json.loads(path.read_text().replace(anchor, '"additionalProperties": false'))
               for path in (outside("CCS_SPECS") / "json-schema").glob("*.json")}
    # The specification's text has replaced to_team_id with a list, and its schema has not followed.
    clarification = schemas["clarification"]["properties"]
    clarification.setdefault("to_team_ids", {"type": "array", "items": {"$ref": "common.json#/identifier"}})
    store = {schema["$id"]: schema for schema in schemas.values()}

    def stay_offline(url):
        raise AssertionError(f"the checkout lacks {url}")
    return {name: jsonschema.Draft202012Validator(schema, resolver=jsonschema.RefResolver.from_schema(
        schema, store=store, handlers={"https": stay_offline})) for name, schema in schemas.items()}


@pytest.mark.parametrize("kind", ["pass-fail", "score"])
def test_every_reply_passes_the_schemas_for_every_role_in_every_state(tmp_path, certificates, kind):
    validators, checked = strict_validators(), []

    def check(schema, value):
        validators[schema].validate(value)
        checked.append(schema)

    def check_all():
        for name, client in clients.items():
            check("api_information", client.get("/api/").json)
            check("contests", client.get("/api/contests").json)
            check("contest", client.get("/api/contests/cup").json)
            for endpoint in ["access", "state", "scoreboard", *COLLECTIONS, *(["account"] if name else [])]:
                check(endpoint, client.get(f"/api/contests/cup/{endpoint}?strict=1").json)
            for line in client.get("/api/contests/cup/event-feed?stream=false").body.splitlines():
                check("event-feed", json.loads(line))

    with Site(tmp_path, certificates, idle_timeout="30m") as site:
        hall = SiteHall(site)
        hall.install(contest_files(f"{FIVE_HOURS}scoreboard_type: {kind}\n"))
        clients = {None: site.visitor(), "ana": site.program("ana"), "judy": site.program("judy")}
        check_all()
        hall.judy.decide("start")
        check("submission", clients["ana"].post("/api/contests/cup/submissions", submission()).json)
        hall.fay.submit("A.py")
        hall.ana.write("questions/new/A", "Why?")
        hall.judy.write("questions/1/answer", "Because.")
        hall.judy.decide("freeze")
        check_all()
        hall.judy.write("runs/1/ignored", "its runner is not here")
        hall.judge(result(True, True))
        hall.judy.decide("end\nthaw\nfinalize")
        check_all()
    print(len(checked), "replies and lines")


def test_domjudges_client_submits(tmp_path, certificates):
    client = outside("DOMJUDGE_SUBMIT")
    write_tree(tmp_path, {"A.py": "print(input())", "main.c": "int echo(void); int main(void) { return echo(); }",
                          "echo.c": '#include <stdio.h>\nint echo(void) { puts("hiddeninput"); return 0; }',
                          "netrc": "machine 127.0.0.1 login ana password secret\n"})
    with Site(tmp_path, certificates, runners=1) as site:
        hall = SiteHall(site)
        hall.install(contest_files(people="id,name,password\nana,Ana,secret\n"))
        hall.admin.decide("start")
        for run, words in enumerate([["A.py"], ["-p", "B", "main.c", "echo.c"]], 1):
            done = subprocess.run([sys.executable, client, "-y", "--url", site.site_url, *words], cwd=tmp_path,
                                  env={"NETRC": str(tmp_path / "netrc")}, capture_output=True, text=True, timeout=60)
            assert f"Submission received: id = s{run}," in done.stdout, done.stderr
            eventually(lambda: hall.admin.has(f"runs/{run}/verdict"), timeout=120)
            assert hall.admin.read(f"runs/{run}/verdict").startswith("AC")
