"""Getting into the site: listeners, sessions, passwords and accounts."""
import contextlib
import gzip
import json
import re
import ssl
import time

import pytest

from contests import Person, Refused, contest_files
from grader import Exited, Grader
from harness import ROOT, SUM_PY, eventually
from sites import Site, SiteHall, password_of


@pytest.fixture(name="site", scope="module")
def site_fixture(tmp_path_factory, certificates):
    with Site(tmp_path_factory.mktemp("site"), certificates) as site:
        yield site


def admin_of(site):
    return Person(site.client("admin"))


def test_pages_are_served_compressed_with_a_policy_that_allows_nothing_inline(site):
    visitor = site.visitor()
    page = visitor.get("/")
    assert page.body == (ROOT / "fs/site/pages/index.html").read_bytes()
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy and "frame-ancestors 'none'" in policy
    assert visitor.get("/", {"If-None-Match": page.headers["ETag"]}).status == 304
    script = visitor.get("/katex/katex.min.js", {"Accept-Encoding": "gzip"})
    assert gzip.decompress(script.body) == visitor.get("/katex/katex.min.js").body
    assert visitor.get("/site/me").json["katex"] is True
    assert visitor.get("/katex/fonts/KaTeX_Main-Regular.woff2").headers["Content-Type"] == "font/woff2"
    assert [visitor.get(path).status for path in ("/katex/../../../etc/passwd", "/katex/none", "/site/none")] == [
        400, 404, 404]


def test_login_sets_a_cookie_that_scripts_cannot_read_and_logout_ends_it(site):
    site.add_account("ana")
    browser = site.visitor()
    assert browser.name() is None and browser.get("/fs/problems").status == 401
    reply = browser.log_in(" ana ", password_of("ana"))
    assert (reply.json["name"], reply.json["role"]) == ("ana", "submitter")
    assert abs(reply.json["now"] / 1000 - time.time()) < 60
    assert reply.headers["Set-Cookie"].endswith("; HttpOnly; SameSite=Lax")
    assert Person(browser).submit("sum.py", SUM_PY) > 0
    copy = site.visitor(headers=browser.headers)
    assert copy.name() == "ana"
    assert browser.post("/site/logout").json["name"] is None
    assert copy.get("/fs/problems").json["code"] == "unauthenticated" and copy.name() is None


def test_wrong_name_and_wrong_password_get_the_same_answer(site):
    site.add_account("abe")
    replies = [site.visitor().log_in(name, "not this one") for name in ("abe", "nobody", "x" * 3000)]
    assert {(reply.status, reply.reason) for reply in replies} == {(401, replies[0].reason)}
    for body in (b"", b"[]", b'{"name": "abe", "password": 1}', b'{"name": "abe\\u0000", "password": "secret"}'):
        reply = site.visitor().post("/site/login", body)
        assert reply.status == 400 and "secret" not in reply.reason


def test_basic_authentication_needs_no_origin_and_only_programs_are_challenged(site):
    assert Person(site.program("prog")).submit("sum.py", SUM_PY) > 0
    wrong = site.visitor("prog", "not this one")
    assert wrong.get("/fs/problems").headers["WWW-Authenticate"].startswith("Basic ")
    assert "WWW-Authenticate" not in wrong.get("/fs/problems", {"Sec-Fetch-Mode": "cors"}).headers
    for header in ("Bearer x", "Basic ", "Basic !!!", "Basic bm9jb2xvbg=="):
        assert site.visitor().get("/fs/contests", {"Authorization": header}).status == 401


def test_change_with_a_cookie_needs_our_own_origin(site):
    browser, program = site.browser("ori"), site.program("ori")
    other_scheme = site.site_url.replace("http", "https")
    for origin in (None, "null", "http://elsewhere.example", "http://127.0.0.1:1", other_scheme):
        assert browser.send("PUT", "/fs/queue/new/sum.py", SUM_PY, {"Origin": origin}).reply().status == 403
        assert browser.post("/site/logout", headers={"Origin": origin}).status == 403
    foreign = {"Origin": "http://elsewhere.example"}
    assert program.send("PUT", "/fs/queue/new/sum.py", SUM_PY, foreign).reply().status == 403
    assert site.visitor(headers=foreign).log_in("ori").status == 403
    assert browser.get("/fs/runs").json == []


def test_behind_a_proxy_the_cookie_is_secure_and_the_origin_is_the_proxys(site):
    site.add_account("far")
    proxied = {"Host": "judge.example", "X-Forwarded-Proto": "https", "Origin": "https://judge.example"}
    assert site.visitor(headers=proxied).log_in("far").headers["Set-Cookie"].endswith("; Secure")
    assert site.visitor(headers={**proxied, "Origin": "http://judge.example"}).log_in("far").status == 403


def test_wrong_passwords_slow_only_that_name_at_that_address(site):
    def at(address):
        return site.visitor(headers={"X-Forwarded-For": f"192.0.2.9, {address}"})
    site.add_account("victim")
    site.add_account("classmate")
    session = site.browser("victim")
    began = time.monotonic()
    assert [at("2001:db8::1").log_in("victim", f"guess {n}").status for n in range(5)] == [401] * 5
    assert time.monotonic() - began >= 0.75
    guesses = [at(f"2001:db8::{n + 2}").send("POST", "/site/login", {"name": "victim", "password": "guess"})
               for n in range(30)]
    assert at("2001:db8::1").log_in("classmate").status == 200
    assert at("198.51.100.1").log_in("victim").status == 200
    assert session.name() == "victim"
    waiting = re.search(r"^gradefs_site_open_requests (\d+)", admin_of(site).read("metrics"), re.M)
    assert int(waiting[1]) >= 20
    for guess in guesses:
        guess.close()
    assert at("2001:db8::1").log_in("victim").status == 200
    assert 'Wrong passwords for "victim" from 2001:db8::1' in site.log.read_text()


def test_new_password_needs_the_old_one_and_ends_other_sessions(site):
    browser, other, program = site.browser("eve"), site.browser("eve"), site.program("eve")
    assert program.name() == "eve"
    old = password_of("eve")
    assert browser.send("PUT", "/fs/accounts/eve/password", "taken over").reply().status == 403
    assert browser.post("/site/password", {"old": "not this one", "new": "long enough"}).status == 403
    assert "at least 8" in browser.post("/site/password", {"old": old, "new": "short"}).reason
    assert browser.post("/site/password", {"old": old, "new": "two\nlines of it"}).status == 400
    assert site.visitor().post("/site/password", {"old": old, "new": "long enough"}).status == 401
    assert browser.post("/site/password", {"old": old, "new": " año: nuevo "}).json["name"] == "eve"
    assert (browser.name(), other.name(), program.get("/fs/problems").status) == ("eve", None, 401)
    assert site.visitor("eve", " año: nuevo ").name() == "eve"


def test_disabling_an_account_ends_its_sessions_and_what_it_waits_for(site):
    browser, waiting = site.browser("dan"), site.browser("dan")
    run = Person(browser).submit("sum.py", SUM_PY)
    tag = waiting.get("/site/follow/runs/sum.py/state").headers["Gradefs-Tag"]
    waiting.send("GET", f"/site/follow/runs/sum.py/state?after={tag}")
    admin_of(site).write("accounts/dan/state", "Disabled\r\n")
    admin_of(site).write(f"runs/{run}/ignored", "for the test")
    assert waiting.reply().status == 401 and browser.name() is None
    assert "disabled" in site.visitor().log_in("dan").reason
    admin_of(site).write("accounts/dan/state", "enabled")
    assert waiting.name() is None and site.visitor().log_in("dan").status == 200


def test_crowd_of_followers_is_answered_though_some_leave_and_the_grader_stops(tmp_path, certificates):
    def crowd(path):
        tag = site.visitor().get(path).headers["Gradefs-Tag"]
        return [site.visitor().send("GET", f"{path}?after={tag}") for _ in range(150)]

    with Site(tmp_path, certificates) as site:
        hall = SiteHall(site)
        hall.install(contest_files(people="id,name\n" + "".join(f"t{n},Team {n}\n" for n in range(100))))
        path = "/site/follow/contests/cup/scoreboard.json"
        followers = crowd(path)
        hall.admin.decide("start")
        board = followers[0].reply().body
        assert len(json.loads(board)["rows"]) == 100
        for leaver in followers[1::2]:
            leaver.close()
        assert [follower.reply().body for follower in followers[2::2]] == [board] * 74
        followers = crowd(path)
        hall.admin.decide("end")
        assert followers[0].reply().json["state"]["ended"]
        site.stop()


def test_head_may_have_large_cookies_but_not_more_than_a_connections_small_buffer(site):
    assert site.visitor().get("/site/me", {"Cookie": "other=" + "x" * 6000}).status == 200
    assert site.visitor().get("/site/me", {"X-Padding": "x" * 7000, "X-More": "x" * 5000}).status == 200
    with contextlib.suppress(ConnectionError):
        assert site.visitor().get("/site/me", {"X-Padding": "x" * 20000}).status == 431


def test_accounts_are_for_an_admin_to_change_and_each_change_is_in_the_ledger(site):
    student, jury = Person(site.browser("stu")), Person(site.browser("judge", "jury"))
    for person, own in ((student, "stu"), (jury, "judge")):
        assert [entry["name"] for entry in person.json("accounts")] == [own]
        assert person.ask("PUT", f"accounts/{own}/role", "admin").status == 403
        assert person.ask("POST", "accounts/new?mkdir").status == 403
        assert person.ask("DELETE", f"accounts/{own}").status == 403
    assert jury.ask("PUT", "accounts/stu/password", "long enough").status == 404
    assert student.read("accounts/stu/password") == "" and jury.read("accounts/judge/role") == "jury\n"
    admin = admin_of(site)
    for path, text in (("stu/role", "runner"), ("stu/state", "gone"), ("stu/password", b"\xff" * 9)):
        assert admin.ask("PUT", f"accounts/{path}", text).status == 400
    assert [admin.ask("POST", f"accounts/{name}?mkdir").status for name in ("a:b", "%20a", "a%1Bb", "stu")] == [
        400, 400, 400, 409]
    admin.must("DELETE", "accounts/stu")
    with pytest.raises(Refused, match="401"):
        student.read("problems")
    assert [(line["change"], line["by"]) for line in site.ledger_file() if line["name"] == "stu"] == [
        (change, "admin") for change in ("made", "password", "submitter", "removed")]


def test_password_never_lets_anyone_claim_a_run_or_use_the_routes_of_listen(site):
    boss = Person(site.browser("boss", "admin"))
    run = boss.submit("sum.boss.py", SUM_PY)
    assert boss.json("status")["site"] == [site.site_url.split("/")[-1]]
    assert not {"runners", "next", "normal"} & {entry["name"] for entry in boss.json("") + boss.json("queue")}
    for method, path in [("POST", "runners/me?mkdir"), ("GET", "queue/next"), ("GET", "queue/normal"),
                         ("POST", f"queue/normal/{run}?rename=runners/me/")]:
        assert boss.ask(method, path).status == 403
    for method, path in [("GET", "/run/request/"), ("GET", "/grader/status/"), ("POST", "/run/new/1/")]:
        assert b'"status":"ok"' not in boss.client.send(method, path).reply().body
    assert boss.read(f"runs/{run}/state").startswith("waiting")
    assert site.client("admin").get("/site/me").status == 404


def test_folders_passwords_log_in_but_never_replace_those_of_the_graders_staff(site):
    site.add_account("chief", "admin")
    SiteHall(site).install(contest_files(people="id,name,password\nkim,Kim,kim1\nchief,Chief,weak\n"), "given")
    assert site.visitor().log_in("kim", "kim1").status == 200
    assert (site.visitor().log_in("chief", "weak").status, site.visitor().log_in("chief").status) == (401, 200)


def test_sessions_outlive_a_kill_and_no_secret_is_stored(tmp_path, certificates):
    with Site(tmp_path, certificates) as site:
        cookie = site.browser("ana").headers["Cookie"]
        site.kill()
        stored = b"".join(path.read_bytes() for path in [site.log, *site.state.rglob("*")] if path.is_file())
        assert cookie.split("=")[1].encode() not in stored and password_of("ana").encode() not in stored
        site.start()
        assert site.visitor(headers={"Cookie": cookie}).name() == "ana"
        site.stop()
        site.arguments.insert(1, "--set=session_time=1s")
        site.start()
        eventually(lambda: site.visitor(headers={"Cookie": cookie}).name() is None)


def test_grader_stops_while_logins_wait(tmp_path, certificates):
    with Site(tmp_path, certificates) as site:
        site.add_account("ana")
        guesses = [site.visitor("ana", "guess").send("GET", "/fs/problems") for _ in range(12)]
        assert guesses[0].reply().status == 401
        site.stop()
        assert {guess.reply().status for guess in guesses[1:]} <= {401, 503}


def test_site_off_loopback_is_refused_without_tls(tmp_path):
    with pytest.raises(Exited, match="needs TLS"):
        Grader(tmp_path, "--site", "192.0.2.1:0", mount=False, runners=0).start()


def test_site_with_a_certificate_speaks_tls_and_believes_no_proxy(tmp_path, certificates):
    with Site(tmp_path, certificates, site_certificate=certificates.folder / "server.pem",
              site_key=certificates.folder / "server-key.pem") as site:
        site.add_account("ana")
        context = ssl.create_default_context(cafile=certificates.folder / "ca.pem")
        visitor = site.visitor(context=context, headers={"X-Forwarded-For": "192.0.2.9"})
        assert visitor.log_in("ana").headers["Set-Cookie"].endswith("; Secure")
        assert [visitor.log_in("ana", "guess").status for _ in range(3)] == [401] * 3
        assert '"ana" from 127.0.0.1' in site.log.read_text()
        assert json.loads(visitor.get("/fs/accounts").body)[0]["name"] == "ana"
