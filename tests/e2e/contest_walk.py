"""Takes a contest through every state, and in each walks every path as people who must not learn its secrets.

Three checks find a leak. No secret word is in anything that they get. A path that only staff can list answers as one
that does not exist. And a secret change leaves all that they get as it was: contents, sizes, times, listings, errors.
"""
import re
import time
from urllib.parse import quote

from contests import contest_files, result

CASES = ["hiddenname", "hiddeninput", "0.777", "424242"]
OF_FOXES = ["foxsource", "foxlabel", "foxcompiler"]
OF_JURY = ["jurysource", "jurylabel", "juryreason"]
PROBLEMS = ["echo", "Statement of"]

# From a part of a path that only staff may know, to one that names nothing.
ABSENT = {r"runs/[134]\b": "runs/999", "foxes": "nobody", "foxlabel": "nolabel", "jurylabel": "nolabel",
          "hiddenname": "noname", "jurystaging": "nostaging", r"questions/1\b": "questions/999"}


def look(person, path):
    """What a path gives: its attributes, and its listing or its content; or the refusal."""
    began = time.time()
    reply = person.ask("GET", f"{path}?stat")
    if reply.status != 200:
        return {"refused": (reply.status, reply.body)}
    stat = reply.json
    # A file that is made at each read has the time of that read.
    if stat["mtime"] >= began * 1e6:
        del stat["mtime"]
    if stat["kind"] == "stream" or (stat["kind"] == "wait" and not re.search(r"(^|/)(wait|rejudges)/", path)):
        return {"stat": stat}
    reply = person.must("GET", path)
    if stat["kind"] == "folder":
        return {"stat": stat, "entries": reply.json}
    return {"stat": stat, "content": re.sub(rb"now=\S+", b"now", reply.body)}


def walk(person, path=""):
    """Every path that listings lead to, and what it gives."""
    seen = {path: look(person, path)}
    for entry in seen[path].get("entries", []):
        seen.update(walk(person, f"{path}/{quote(entry['name'])}".lstrip("/")))
    return seen


def words_in(seen, words):
    text = repr(seen)
    return [word for word in words if word in text]


def without_secrets(text):
    for pattern, absent in ABSENT.items():
        text = re.sub(pattern, absent, text)
    return text


class Walk:
    """`readers` gives Persons at the top of the tree, by name. Each is in the team owls, or in no team."""

    def __init__(self, hall, readers):
        self.hall, self.readers = hall, readers

    def check(self, state, secrets):
        assert self.hall.judy.state() == state
        of_staff = walk(self.hall.at_top("admin"), "contests")
        assert words_in(of_staff, secrets) == secrets, "the walk would not find these where they are"
        for name, reader in self.readers.items():
            seen = walk(reader)
            assert not words_in(seen, secrets), (state, name)
            paths = {*of_staff, *(path.removeprefix("contests/cup/") for path in of_staff)}
            for path in sorted(paths - seen.keys()):
                got = look(reader, path)
                assert not words_in(got, [word for word in secrets if word not in path]), (state, name, path)
                if without_secrets(path) != path:
                    absent = look(reader, without_secrets(path))
                    assert "refused" in got and without_secrets(repr(got)) == repr(absent), (state, name, path)

    def unseen(self, *changes):
        before = {name: walk(reader) for name, reader in self.readers.items()}
        for number, change in enumerate(changes):
            change()
            for name, reader in self.readers.items():
                assert walk(reader) == before[name], (number, name)


def check_that_a_contest_keeps_its_secrets(hall, readers):
    """`readers` is called once the contest is installed, and gives those of a Walk."""
    hall.install(contest_files())
    walker = Walk(hall, readers())
    judy, fay = hall.judy, hall.fay
    noisy = result(True, False, compile_error="foxcompiler")

    judy.submit("A.jurylabel.py", "# jurysource")
    hall.judge(result(True, False))
    judy.write("runs/1/override", "AC juryreason")
    walker.check("pending", CASES + OF_JURY + PROBLEMS)

    secrets = CASES + OF_JURY + OF_FOXES
    judy.decide("start")
    hall.ana.submit("A.py")
    hall.judge(result(True, False))
    fay.submit("A.foxlabel.py", "# foxsource")
    hall.judge(noisy)
    fay.write("questions/new/A", "foxquestion")
    walker.unseen(lambda: (judy.mkdir("rejudges/jurystaging"), judy.write("rejudges/jurystaging/select", "2\n3\n")),
                  lambda: [hall.judge(result(True, True)) for _ in range(2)],
                  lambda: judy.write("questions/1/answer", "juryanswer"))
    secrets += ["jurystaging", "foxquestion", "juryanswer"]
    walker.check("running", secrets)
    walker.unseen(lambda: judy.remove("rejudges/jurystaging"))
    secrets.remove("jurystaging")

    judy.decide("freeze")
    frozen = fay.submit("B.foxlabel.py", "# foxsource")
    walker.unseen(lambda: hall.judge('{"verdict": "CE", "score": 0, "compile_error": "foxcompiler"}'),
                  lambda: hall.at_top("admin").write("queue/rejudge", f"{frozen}\n"),
                  lambda: hall.judge(result(True, True)))
    walker.check("frozen", secrets)

    judy.decide("end")
    walker.unseen(lambda: judy.write(f"runs/{frozen}/override", "WA juryreason"),
                  lambda: judy.must("DELETE", f"runs/{frozen}/override"))
    assert judy.ranking() == [("foxes", 1), ("owls", 0)] and hall.ana.ranking() == [("foxes", 0), ("owls", 0)]
    walker.check("ended", secrets)

    judy.decide("thaw")
    assert hall.ana.ranking() == judy.ranking()
    walker.check("thawed", secrets)
    judy.decide("finalize")
    walker.check("final", secrets)
