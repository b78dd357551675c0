"""What the site adds to the tree: statements, following a file, tries, and the commands that use it."""
import csv
import gzip
import json
import os

import pytest

from contests import Person, ago, contest_files
from grader import Grader
from harness import SUM_PY, eventually, gradefs, write_tree
from sites import Site, SiteHall, password_of

STATEMENT = """\ufeff# Sum <script>alert(1)</script>\r
\r
Given $a_1 * b_1 < c_2 * d$, for $5 or $6 and \\$x\\$:\r
$$\\sum_{i}^{n} \\{i\\}$$\r
`echo $a$b` [run](javascript:alert(1)) ![a $x"y$](<my fig.png>) [out](https://example.org/$a$)\r
\r
| a | b |\r
|---|---|\r
| $|x|$ | ~~2~~ |\r
"""
EXERCISE = {"exercise.yaml": "time_limit: 300ms\nmain: main.py\n", "hidden/a.in": "hiddeninput", "hidden/a.out": "1",
            "provided/helper.py": "WORD = 'provided'\n", "statement/en.md": STATEMENT, "statement/my fig.png": "x",
            "statement/en.pdf": "x", "statement/page.html": "<script></script>"}


@pytest.fixture(name="hall", scope="module")
def hall_fixture(tmp_path_factory, certificates):
    with Site(tmp_path_factory.mktemp("site"), certificates, runners=1, mount=True, try_interval="0s",
              idle_timeout="30m") as site:
        hall = SiteHall(site)
        hall.install(contest_files(f"start_time: {ago(minutes=1)}\nduration: 5:00:00\n",
                                   more={f"problems/work/{name}": text for name, text in EXERCISE.items()}))
        yield hall


def test_statement_is_safe_html_with_its_formulas_and_pictures(hall):
    browser, folder = hall.ana.client, "contests/cup/problems/work/statement"
    html = browser.get(f"/site/statement/{folder}/en.md").body.decode()
    assert html.startswith("<h1>Sum ") and "<script" not in html and "javascript:" not in html
    for piece in ['Given <span class="math">a_1 * b_1 &lt; c_2 * d</span>, for $5 or $6 and $x$:',
                  '<span class="math display">\\sum_{i}^{n} \\{i\\}</span>', "<code>echo $a$b</code>",
                  f'<img src="/fs/{folder}/my%20fig.png" alt="a $x&quot;y$" />', 'href="https://example.org/$a$"',
                  '<td><span class="math">|x|</span></td>', "<del>2</del>"]:
        assert piece in html
    types = [browser.get(f"/fs/{folder}/{name}").headers["Content-Type"]
             for name in ("my%20fig.png", "en.pdf", "page.html")]
    assert types == ["image/png", "application/pdf", "text/plain; charset=utf-8"]
    assert hall.server.visitor().get(f"/site/statement/{folder}/en.md").status == 401
    assert browser.get("/site/statement/contests/cup/runs/1/source").status == 400


def test_follower_waits_until_the_file_changes(hall):
    def follow(path, tag=None):
        return hall.server.visitor().send("GET", f"/site/follow/contests/cup/{path}" + (f"?after={tag}" if tag else ""),
                                          None, {"Accept-Encoding": "gzip"})
    paths = ["revision", "event-feed.ndjson", "event-feed.ndjson"]
    tags = [follow(path).reply().headers["Gradefs-Tag"] for path in paths]
    waiting = [follow(path, tag) for path, tag in zip(paths, tags)]
    follow("revision", tags[0]).close()
    assert follow("state", "stale").reply().body.startswith(b"running")
    run = hall.fay.submit("A.followed.py")
    replies = [follower.reply() for follower in waiting]
    assert all(reply.status == 200 and reply.headers["Gradefs-Tag"] not in tags for reply in replies)
    assert f'"type":"submissions","id":"{run}"'.encode() in gzip.decompress(replies[2].body)
    assert [follow(path).reply().status for path in ("marks.csv", "none", "groups")] == [401, 404, 400]


def test_crowd_of_followers_lets_others_read_and_is_told_of_a_stop(tmp_path, certificates):
    with Site(tmp_path, certificates) as site:
        hall = SiteHall(site)
        hall.install(contest_files(f"start_time: {ago(minutes=1)}\nduration: 5:00:00\n"))
        path = "/site/follow/contests/cup/revision"
        tag = site.visitor().get(path).headers["Gradefs-Tag"]
        crowd = [site.visitor().send("GET", f"{path}?after={tag}") for _ in range(300)]
        admin = Person(site.client("admin"))
        eventually(lambda: "\ngradefs_site_open_requests 300\n" in admin.read("metrics"))
        assert site.visitor().get("/fs/contests/cup/state").body.startswith(b"running")
        site.stop()
        assert {follower.reply().status for follower in crowd} == {503}


def attempt(person, source, problem="A", **more):
    person.write("try/request", json.dumps({"problem": problem, "language": "py", "source": source, **more}))
    return person.json("try/result")


def test_try_runs_on_ones_own_input_and_counts_for_nothing(hall):
    before = len(hall.server.ledger("submitted"))
    result = attempt(hall.abe, "import sys\nprint(input()[::-1])\nprint('note', file=sys.stderr)", stdin="añb\n")
    assert [result[key] for key in ("verdict", "stdout", "stderr", "truncated")] == ["OK", "bña\n", "note\n", False]
    result = attempt(hall.abe, "print('x' * 70000)\n1 / 0")
    assert (result["verdict"], len(result["stdout"]), result["truncated"]) == ("RTE", 65536, True)
    assert "ZeroDivisionError" in result["stderr"]
    assert "error" in attempt(hall.abe, "int main( {", language="c")["compile_error"]
    assert len(hall.server.ledger("submitted")) == before and hall.abe.json("runs") == []
    assert not hall.ana.has("try/result") and not hall.at_top("eve").has("contests/cup/try")


def test_try_of_an_exercise_has_its_limits_and_provided_files(hall):
    result = attempt(hall.fay, "import helper\nprint(helper.WORD, input('prompt'))", "work", stdin="1")
    assert result["stdout"] == "provided 1\n"
    result = attempt(hall.fay, "while True: pass", "work")
    assert result["verdict"] == "TLE" and result["time"] < 1


def test_bad_try_is_refused_with_the_reason(hall):
    good = {"problem": "A", "language": "py", "source": "pass"}
    for change, reason in [({"problem": "Z"}, "no such problem"), ({"stdin": 3}, "stdin"), ({"input": "3"}, "stdin"),
                           ({"language": "klingon"}, "language"), ({"source": ""}, "empty")]:
        assert reason in hall.ana.ask("PUT", "try/request", json.dumps({**good, **change})).reason


def test_try_on_the_mount_and_its_rate_limit(tmp_path):
    write_tree(tmp_path / "all/cup", contest_files())
    with Grader(tmp_path, "--contests", tmp_path / "all", try_interval="1h") as g:
        request = json.dumps({"problem": "A", "language": "py", "source": "print(input())", "stdin": "hi"})
        (g / "contests/cup/try/request").write_text(request)
        assert json.loads(g.read("contests/cup/try/result"))["stdout"] == "hi\n"
        with pytest.raises(BlockingIOError):
            (g / "contests/cup/try/request").write_text(request)
        assert "Try again in 3" in g.read("contests/cup/try/rejected")


def with_password(password):
    return {**os.environ, "GRADEFS_PASSWORD": password}


def test_submit_to_a_url_with_a_password_or_a_certificate(hall, tmp_path):
    site = hall.server
    site.add_account("fay")
    write_tree(tmp_path, {"A.a b.py": "print(input())", "B/main.py": "import two", "B/two.py": "print(input())",
                          "Z.py": "pass", "sum.py": SUM_PY,
                          ".netrc": f'machine 127.0.0.1 login fay password "{password_of("fay")}"\n'})

    def submit(*words, password=password_of("fay"), status=0):
        return gradefs("submit", site.site_url, "--contest", "cup", *words, cwd=tmp_path, status=status,
                       env={**with_password(password), "HOME": str(tmp_path)})
    lines = submit("--user", "fay", "A.a b.py", "B", "--wait").stdout.splitlines()
    assert [line.split(" 1 ")[0] for line in lines] == ["A.a b.py: AC", "B: AC"]
    assert submit("A.a b.py").stdout == "A.a b.py: submitted\n"
    assert "Z.py is refused" in submit("--user", "fay", "Z.py", status=3).stderr
    assert "password is wrong" in submit("--user", "fay", "B", password="guess", status=3).stderr
    done = gradefs("submit", site.url, "--certs", site.certificates.of("submitter"), tmp_path / "sum.py", "--wait")
    assert done.stdout.startswith("sum.py: AC")
    assert "--contest" in gradefs("submit", f"{site.site_url}/contests/cup", "x", status=2).stderr


def rows_of(done):
    return list(csv.reader(done.stdout.splitlines()))[1:]


def test_accounts_makes_passwords_for_a_contest_and_prints_slips(hall, tmp_path):
    site, slips = hall.server, tmp_path / "slips.html"
    hall.install(contest_files(people="id,name,password\nkim,Kim <b>,\nlou,Lou,given\nmax,Max,\n"), "class")
    command = ["accounts", "make", "--contest", "class", "--mount", site.mount]
    made = dict(rows_of(gradefs(*command, "--slips", slips, "--address", "https://judge.example")))
    assert made.keys() == {"kim", "max"} and site.visitor("kim", made["kim"]).name() == "kim"
    page = slips.read_text()
    assert all(text in page for text in ("Kim &lt;b&gt;", made["max"], "https://judge.example"))
    assert slips.stat().st_mode & 0o077 == 0 and "already" in gradefs(*command, "--slips", slips, status=3).stderr
    assert rows_of(gradefs(*command)) == [] and site.visitor("lou", "given").name() == "lou"


def test_first_admin_is_made_in_the_state_folder_and_manages_the_rest_by_url(tmp_path, certificates):
    (_, password), = rows_of(gradefs("accounts", "make", "root", "--role", "admin", "--state", tmp_path / "state"))
    with Site(tmp_path, certificates) as site:
        def accounts(*words, status=0):
            return gradefs("accounts", *words, "--url", site.site_url, "--user", "root", env=with_password(password),
                           status=status)
        assert "--mount or --url" in gradefs("accounts", "list", "--state", site.state, status=4).stderr
        (_, first), = rows_of(accounts("make", "Ana María"))
        (_, second), = rows_of(accounts("reset", "Ana María"))
        assert [site.visitor("Ana María", each).get("/fs/problems").status for each in (first, second)] == [401, 200]
        accounts("disable", "Ana María")
        assert rows_of(accounts("list")) == [["Ana María", "submitter", "disabled"], ["root", "admin", "enabled"]]
        accounts("enable", "Ana María")
        assert Person(site.visitor("Ana María", second)).has("problems")
        assert "no such account" in accounts("reset", "nobody", status=3).stderr
        assert "its own account" in accounts("reset", "root", status=3).stderr
        for words in (["make"], ["remove", "x"], ["make", "x", "--role", "runner"], ["list", "--slips", "x"]):
            accounts(*words, status=2)
    gradefs("fsck", site.state)
