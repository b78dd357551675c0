"""What the tests of the Contest API share."""
import base64
import io
import json
import zipfile

from contests import zipped
from https import Reply

COLLECTIONS = ["judgement-types", "languages", "problems", "groups", "organizations", "teams", "submissions",
               "judgements", "clarifications", "awards"]


def submission(files=None, **members):
    data = base64.b64encode(zipped(files or {"a.py": "pass"})).decode()
    return {"problem_id": "echo", "language_id": "py3", "files": [{"data": data}], **members}


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


class ApiReader:
    """For contest_walk: a folder with a file for each request to the API or the site, which holds its answer."""

    def __init__(self, client):
        self.client = client
        below = ["", "access", "account", "state", "scoreboard", "event-feed?stream=false", *COLLECTIONS,
                 "judgements?judgement_type_id=AC", "submissions?team_id=foxes",
                 *(path.format(run) for run in range(1, 5)
                   for path in ("submissions/{}", "submissions/{}/files", "judgements/{}"))]
        self.urls = ["/api/contests", *(f"/api/contests/cup/{path}" for path in below),
                     *(f"/site/follow/contests/cup/{path}" for path in ("revision", "scoreboard.json", "marks.csv")),
                     "/site/statement/contests/cup/problems/A/statement/en.md"]

    def ask(self, method, path):
        name = path.removesuffix("?stat")
        if name and not name.isdigit():
            return Reply(404, {}, b"")
        return Reply(200, {}, json.dumps({"kind": "file" if name else "folder", "mtime": 0}))

    def must(self, method, path):
        if not path:
            return Reply(200, {}, json.dumps([{"name": str(number)} for number in range(len(self.urls))]))
        reply = self.client.get(self.urls[int(path)])
        content = unzipped(reply.body) if reply.headers["Content-Type"] == "application/zip" else reply.body
        return Reply(200, {}, repr((reply.status, reply.headers["Gradefs-Tag"], content)).encode())
