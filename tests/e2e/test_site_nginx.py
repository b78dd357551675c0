"""The manual's recipe for nginx, with the real nginx. NGINX may name the program; Debian's package starts a service."""
import json
import os
import re
import shutil
import socket
import ssl
import subprocess

import pytest

from contests import Person, contest_files
from harness import ROOT, eventually, gradefs, write_tree
from sites import Site, SiteHall, Visitor, password_of

NGINX = os.environ.get("NGINX") or shutil.which("nginx", path="/usr/sbin:/usr/bin")
pytestmark = [pytest.mark.opt_in, pytest.mark.skipif(not NGINX, reason="nginx is not installed")]


def configuration(port, site):
    recipe = re.search(r"^    server \{.*?^    \}", (ROOT / "docs/site.md").read_text(), re.M | re.S)[0]
    for theirs, ours in [("listen 443", f"listen 127.0.0.1:{port}"), ("http://127.0.0.1:8080", site.site_url),
                         ("/etc/ssl/judge/fullchain.pem", site.certificates.folder / "server.pem"),
                         ("/etc/ssl/judge/privkey.pem", site.certificates.folder / "server-key.pem")]:
        assert theirs in recipe
        recipe = recipe.replace(theirs, str(ours))
    folders = "".join(f"{kind}_temp_path {kind};\n" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return f"daemon off; master_process off; pid pid; events {{}}\nhttp {{ access_log off; {folders}{recipe} }}\n"


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_recipe_logs_in_submits_and_streams(tmp_path, certificates):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Site(tmp_path, certificates) as site:
        hall = SiteHall(site)
        hall.install(contest_files())
        hall.judy.decide("start")
        site.add_account("ana")
        write_tree(tmp_path, {"nginx.conf": configuration(port, site), "B.py": "pass"})
        nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            eventually(lambda: is_open(port))
            context = ssl.create_default_context(cafile=certificates.folder / "ca.pem")
            browser = Visitor(port, context=context, headers={"X-Forwarded-For": "192.0.2.9"})
            assert browser.log_in("ana").headers["Set-Cookie"].endswith("; Secure")
            feed = Visitor(port, context=context).send("GET", "/api/contests/cup/event-feed").link.getresponse()
            large = {"problem": "A", "language": "py", "source": "pass", "note": "x" * 2_000_000}
            assert Person(browser).inside("cup").submit("large.json", json.dumps(large)) == 1
            assert any(b'"type":"submissions"' in line for line in feed)
            assert browser.post("/site/logout", headers={"Origin": "https://elsewhere.example"}).status == 403
            assert [browser.log_in("ana", "guess").status for _ in range(3)] == [401] * 3
            assert '"ana" from 127.0.0.1' in site.log.read_text()
            gradefs("submit", f"https://127.0.0.1:{port}", "--cacert", certificates.folder / "ca.pem", "--user", "ana",
                    "--contest", "cup", tmp_path / "B.py", env={**os.environ, "GRADEFS_PASSWORD": password_of("ana")})
        finally:
            nginx.terminate()
            nginx.wait(timeout=30)
