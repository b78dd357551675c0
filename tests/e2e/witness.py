"""Clients that keep a grader busy, remember all that it told them, and hold it to that after any crash."""
import collections
import contextlib
import hashlib
import io
import itertools
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

from grader import Grader
from harness import PROBLEMS, eventually
from queueing import assert_clean, is_final, rejudge

# Long enough to take several pages of the database, and several reads.
PADDING = "#" * 5000


def bare_grader(folder, **options):
    """A grader that starts quickly: one problem, and no runner but the test."""
    problems = folder / "problems"
    problems.mkdir(parents=True)
    (problems / "sum").symlink_to(PROBLEMS / "sum")
    return Grader(folder, problems=problems, runners=0, cgroups="off", offer_time="1h", **options)


def source_of(name):
    return f"# {name}\n{PADDING}\n"


def files_of(name):
    return {"main.py": source_of(name), "lib/helper.py": PADDING}


def drop_of(name):
    """What is handed in under a name: a source, or a project."""
    if not name.endswith(".zip"):
        return source_of(name)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file, text in files_of(name).items():
            archive.writestr(file, text)
    return packed.getvalue()


def assert_source(name, stored):
    if name.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(stored)) as archive:
            assert {file: archive.read(file).decode() for file in archive.namelist()} == files_of(name)
    else:
        assert stored.decode() == source_of(name)


def score_of(run, attempt):
    """Tells each attempt's result from the others'."""
    return ((run + 7 * attempt) % 99 + 1) / 100


class Witness:
    def __init__(self, g):
        self.g = g
        self.numbers = itertools.count()
        self.unsure = collections.deque()  # names whose submission was cut off, to be sent again
        self.submitted = []
        self.claimed = []  # (run, attempt)
        self.finished = []  # (run, attempt), acknowledged
        self.rejudgeable = collections.deque()
        self.rejudges_asked, self.rejudged = set(), set()
        self.shown = set()  # (run, score), from verdicts/
        self.ledger_pieces = []  # (offset, size, hash)
        self.ledger_read = 0

    def submit(self):
        try:
            name = self.unsure.popleft()
        except IndexError:
            number = next(self.numbers)
            name = f"sum.{number}.{'zip' if number % 3 == 1 else 'py'}"
        try:
            self.g.submit(name, drop_of(name))
        except OSError:
            self.unsure.append(name)
            raise
        self.submitted.append(name)

    def grade(self, runner="r1"):
        (self.g / f"runners/{runner}").mkdir(exist_ok=True)
        self.g.publish(f"runners/{runner}/features", "project\n")
        claim = self.g.claim(runner)
        run, attempt = map(int, claim.name.split("."))
        self.claimed.append((run, attempt))
        assert_source(json.loads((claim / "job.json").read_text())["name"], (claim / "source").read_bytes())
        self.g.finish(claim, json.dumps({"verdict": "PA", "score": score_of(run, attempt), "compile_error": PADDING}))
        self.finished.append((run, attempt))
        if run % 4 == 1 and run not in self.rejudges_asked:
            self.rejudgeable.append(run)

    def rejudge(self):
        if self.rejudgeable:
            run = self.rejudgeable.popleft()
            self.rejudges_asked.add(run)
            rejudge(self.g, run)
            self.rejudged.add(run)

    def read(self):
        """Whatever is shown must be whole."""
        with (self.g / "ledger").open("rb") as ledger:
            ledger.seek(self.ledger_read)
            news = ledger.read()
        assert news == b"" or news.endswith(b"\n")
        self.note_ledger(self.ledger_read, news)
        self.ledger_read += len(news)
        for line in filter(is_final, map(json.loads, news.splitlines())):
            verdict = self.g.read(f"verdicts/{line['name']}")
            assert verdict.startswith("PA ") and verdict.endswith(f" run={line['run_id']}\n")
            self.shown.add((line["run_id"], float(verdict.split()[1])))
            assert json.loads(self.g.read(f"results/{line['name']}"))["compile_error"] == PADDING

    def note_ledger(self, offset, data):
        if data:
            self.ledger_pieces.append((offset, len(data), hashlib.sha256(data).digest()))

    def note_ledger_file(self):
        path = self.g.state / "ledger.jsonl"
        self.note_ledger(0, path.read_bytes() if path.exists() else b"")

    @contextlib.contextmanager
    def busy(self):
        """Puts the grader under load. The block's end kills it. A client may fail only then, or after a call of the
        function that the block is given."""
        ending = threading.Event()
        before = len(self.finished)

        def repeat(*steps):
            try:
                while not ending.is_set():
                    for step in steps:
                        step()
            except OSError:
                if not ending.is_set():
                    raise

        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(repeat, *steps) for steps in (
                [self.submit, self.rejudge], [lambda: self.grade("r1")], [lambda: self.grade("r2")],
                [self.read, lambda: ending.wait(0.002)])]
            try:
                eventually(lambda: len(self.finished) > before or any(client.done() for client in clients))
                yield ending.set
            finally:
                ending.set()
                self.g.kill()
        for client in clients:
            client.result()

    def finish_and_verify(self):
        """With the grader running again: grades what is left, and checks every promise."""
        while self.unsure:
            self.submit()
        for _ in range(self.g.status()["queue"]["run_queue_length"]):
            self.grade()
        self.read()
        ledger = (self.g / "ledger").read_bytes()
        assert ledger == (self.g.state / "ledger.jsonl").read_bytes()
        for offset, size, digest in self.ledger_pieces:
            assert hashlib.sha256(memoryview(ledger)[offset:offset + size]).digest() == digest, "the ledger was changed"
        self.verify_runs([json.loads(line) for line in ledger.splitlines()])
        assert_clean(self.g.state)

    def verify_runs(self, lines):
        submissions = [line for line in lines if line["event"] == "submitted"]
        assert sorted(line["name"] for line in submissions) == sorted(self.submitted)
        assert len(set(self.claimed)) == len(self.claimed), "an attempt's number was used twice"
        finals = {(line["run_id"], line["attempt"]): line["score"] for line in lines if is_final(line)}
        assert set(self.finished) <= set(finals) <= set(self.claimed)
        assert all(score == score_of(*attempt) for attempt, score in finals.items())
        assert self.shown <= {(run, score) for (run, _), score in finals.items()}

        stories, scores = collections.defaultdict(list), {run: score for (run, _), score in finals.items()}
        for line in lines:
            stories[line["run_id"]].append(line.get("status", line["event"]))
        once, twice = ["submitted", "ok"], ["submitted", "ok", "rejudged", "ok"]
        for run, name in ((line["run_id"], line["name"]) for line in submissions):
            assert (stories[run] == once and run not in self.rejudged
                    or stories[run] == twice and run in self.rejudges_asked)
            assert self.g.wait(name).startswith(f"PA {scores[run]} ")
        assert self.g.status()["verdicts"]["PA"] == len(submissions)
