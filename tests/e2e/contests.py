"""What the tests of contests share: made-up contests, and people who use the tree through some door."""
import io
import json
import zipfile
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

from grader import AC

FIVE_HOURS = "duration: 5:00:00\nscoreboard_freeze_duration: 1:00:00\n"
PEOPLE = "id,name,team,role\nana,Ana,owls,team\nabe,Abe,owls,team\nfay,Fay,foxes,team\njudy,Judy,,jury\n"


def ago(**length):
    """A time as organisers and staff write it."""
    return (datetime.now(timezone.utc) - timedelta(**length)).isoformat(timespec="milliseconds")


def contest_files(terms=FIVE_HOURS, people=PEOPLE, main="contest.yaml", more=None):
    """Two problems, echo (A) and other (B), each with the groups `easy` and `hard`."""
    files = {main: terms, **({"people.csv": people} if people else {})}
    for problem in ("echo", "other"):
        files[f"problems/{problem}/statements/en.md"] = f"Statement of {problem}\n"
        files[f"problems/{problem}/examples/1.in"] = "sample\n"
        for case in ("easy.hiddenname", "hard.hiddenname"):
            files[f"problems/{problem}/cases/{case}.in"] = "hiddeninput\n"
            files[f"problems/{problem}/cases/{case}.out"] = "hiddeninput\n"
    return {**files, **(more or {})}


def zipped(files, wrapper=""):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in files.items():
            packed.writestr(wrapper + name, content)
    return archive.getvalue()


def result(easy, hard, **members):
    """A runner's result, in which each group is worth half."""
    def group(name, passed):
        case = {"name": f"{name}.hiddenname", "verdict": "AC" if passed else "WA", "score": int(passed)}
        return {"group": name, "score": passed / 2, "cases": [case]}
    verdict = ["WA", "PA", "AC"][easy + hard]
    return json.dumps({"verdict": verdict, "score": (easy + hard) / 2, "time": 0.777, "memory": 424242,
                       "groups": [group("easy", easy), group("hard", hard)], **members})


class Refused(Exception):
    def __init__(self, status, reason):
        super().__init__(f"{status} {reason}")
        self.status, self.reason = status, reason


class Person:
    """Someone who uses the tree over HTTP. `client` has `send(method, path, body).reply()`, however it logs in."""

    def __init__(self, client, top="/fs/"):
        self.client, self.top = client, top

    def inside(self, contest):
        return Person(self.client, f"{self.top}contests/{contest}/")

    def ask(self, method, path, body=None):
        return self.client.send(method, self.top + path, body).reply()

    def must(self, method, path, body=None):
        reply = self.ask(method, path, body)
        if reply.status != 200:
            raise Refused(reply.status, reply.reason)
        return reply

    def read(self, path):
        return self.must("GET", path).body.decode()

    def json(self, path):
        return self.must("GET", path).json

    def list(self, path):
        """Names in a folder. That of a folder ends in a slash."""
        return [entry["name"] + "/" * (entry["type"] == "folder") for entry in self.json(f"{path}/" if path else "")]

    def has(self, path):
        return self.ask("GET", path).status == 200

    def write(self, path, content):
        return self.must("PUT", path, content)

    def mkdir(self, path):
        self.must("POST", f"{path}?mkdir", b"")

    def remove(self, path):
        self.must("DELETE", path)

    def submit(self, name, source="pass"):
        """Gives the run's id."""
        return int(self.write(f"queue/new/{name}", source).json["run"])

    def submit_for(self, team, problem, at=None, name=None):
        request = {"problem": problem, "language": "py3", "source": "pass", "user": team, "submitted_at": at or ago()}
        return self.submit(name or "for.json", json.dumps(request))

    def state(self):
        return self.read("state").split()[0]

    def decide(self, lines):
        self.write("control", f"{lines}\n")

    def ranking(self, path="scoreboard.json"):
        """Each team's solved problems, or its score, in order."""
        return [(row["team_id"], row["score"].get("score", row["score"].get("num_solved")))
                for row in self.json(path)["rows"]]


class Hall:
    """A Server with one contest, `cup`. Each attribute that is a name is that person inside it."""

    def __init__(self, server):
        self.server, self.people = server, {}

    def at_top(self, name, role="submitter"):
        if name not in self.people:
            self.people[name] = Person(self.server.client(name, "admin" if name == "admin" else role))
        return self.people[name]

    def __getattr__(self, name):
        return self.at_top(name).inside("cup")

    def install(self, files, name="cup"):
        """Gives the warnings."""
        self.at_top("admin").write(f"contests/{quote(name)}.zip", zipped(files))
        first, *warnings = self.at_top("admin").read(f"wait/{quote(name)}.zip").splitlines()
        assert first.startswith("INSTALLED ")
        return "\n".join(warnings)

    def judge(self, verdict=AC):
        """Gives the next run this result."""
        runner = self.at_top("admin").client
        assert runner.finish(runner.claim(), {"details.json": verdict}).status == 200

    def restart(self, stop=None):
        (stop or self.server.stop)()
        self.people.clear()
        self.server.start()
