"""Certificates, and who gets through the handshake and to which route."""
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from harness import gradefs
from https import MULTIPART, NETWORK_ERRORS, Certificates, Client, Server, multipart, part
from https import certificates_fixture, server_fixture  # noqa: F401


def openssl(*arguments, **options):
    return subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True, text=True,
                          **options).stdout


def signed_by(authority, folder, subject, days=1):
    """A client's context, with a certificate from OpenSSL's own tool."""
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = openssl("req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-subj",
                      subject)
    openssl("x509", "-req", "-CA", authority / "ca.pem", "-CAkey", authority / "ca-key.pem", "-set_serial", "5",
            "-days", days, "-out", certificate, input=request)
    return trusting(authority, certificate, key)


def trusting(authority, *own):
    context = ssl.create_default_context(cafile=authority / "ca.pem")
    if own:
        context.load_cert_chain(*own)
    return context


def test_init_and_issue_make_what_openssl_accepts(tmp_path):
    folder = tmp_path / "new" / "certs"
    gradefs("certs", "init", folder, "grader.example.org", "192.0.2.7")
    assert gradefs("certs", "issue", folder, "Ana María", "--role", "Submitter").stdout == f"{folder}/Ana María\n"
    client = folder / "Ana María"
    assert sorted(path.name for path in client.iterdir()) == ["ca.pem", "cert.pem", "key.pem"]
    assert [path.stat().st_mode & 0o777 for path in folder.rglob("*key.pem")] == [0o600] * 3
    verify = ["verify", "-x509_strict", "-CAfile", client / "ca.pem", "-purpose"]
    openssl(*verify, "sslclient", client / "cert.pem")
    for kind, host in [("hostname", "localhost"), ("hostname", "grader.example.org"), ("ip", "127.0.0.1"),
                       ("ip", "192.0.2.7")]:
        openssl(*verify, "sslserver", f"-verify_{kind}", host, folder / "server.pem")
    assert "P-256" in openssl("x509", "-noout", "-text", "-in", client / "cert.pem")

    gradefs("certs", "init", folder, "other.example.org")
    openssl(*verify, "sslserver", "-verify_hostname", "other.example.org", folder / "server.pem")
    gradefs("certs", "revoke", folder, "Ana María")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        openssl(*verify, "sslclient", "-crl_check", "-CRLfile", folder / "crl.pem", client / "cert.pem")
    assert "revoked" in refusal.value.stderr


def test_mistakes_are_refused_with_the_way_out(tmp_path, certificates):
    folder = certificates.of("runner-1").parent
    for arguments, status, words in [
        (["issue", folder, "x"], 2, "--role"),
        (["issue", folder, "x", "--role", "king"], 2, "runner or submitter"),
        (["issue", folder, "../x", "--role", "admin"], 2, "no slash"),
        (["issue", folder, "x" * 65, "--role", "admin"], 2, "64"),
        (["issue", folder, "crl.pem", "--role", "admin"], 2, "Choose another"),
        (["issue", folder, "runner-1", "--role", "admin"], 4, "exists"),
        (["issue", folder, "x", "--role", "admin", "--days", "0"], 2, "--days"),
        (["issue", tmp_path, "x", "--role", "admin"], 3, "certs init"),
        (["init", tmp_path / "c", "a,DNS:b"], 2, "not a host name"),
        (["revoke", folder, "nobody"], 3, "no certificate"),
        (["renew", folder], 2, "gradefs certs --help"),
    ]:
        assert words in gradefs("certs", *arguments, status=status).stderr
    assert not list(tmp_path.iterdir()) and not (folder / "x").exists()


def test_a_grader_that_cannot_listen_says_why(tmp_path, server):
    good, broken = server.certificates.folder, shutil.copytree(server.certificates.folder, tmp_path / "broken")
    shutil.copy(broken / "ca-key.pem", broken / "server-key.pem")
    for arguments, words in [
        (["--listen", "0"], "needs --certs"),
        (["--listen", "0", "--certs", tmp_path], "certs init"),
        (["--listen", "0", "--certs", broken], "not a certificate and its key"),
        (["--listen", "localhost", "--certs", good], "HOST:PORT"),
        (["--listen", server.port, "--certs", good], "in use"),
    ]:
        done = gradefs("serve", "-f", "--state", tmp_path / "other", "--runners", "0", *arguments, status=None)
        assert done.returncode > 0 and words in done.stderr


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_the_handshake_refuses_strangers_before_any_handler(tmp_path, server):
    ours = server.certificates.folder
    foreign = Certificates(tmp_path / "foreign").of("admin")
    strangers = [trusting(ours), trusting(ours, foreign / "cert.pem", foreign / "key.pem"),
                 trusting(ours, ours / "server.pem", ours / "server-key.pem"),
                 signed_by(ours, tmp_path, "/OU=gradefs:admin/CN=late", days=0)]
    time.sleep(1.1)  # until that one has expired
    friend = signed_by(ours, tmp_path, "/OU=gradefs:admin/CN=timely")
    for version in (ssl.TLSVersion.TLSv1_3, ssl.TLSVersion.TLSv1_2):
        for context in strangers:
            context.maximum_version = version
            with pytest.raises(NETWORK_ERRORS):
                Client(server.port, context).submit(1)
        friend.maximum_version = version
        assert Client(server.port, friend).get("/grader/status/").json["runs"] == 0

    friend.set_ciphers("DEFAULT:@SECLEVEL=0")
    friend.minimum_version, friend.maximum_version = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
    with pytest.raises(NETWORK_ERRORS):
        Client(server.port, friend).submit(1)
    with socket.create_connection(("127.0.0.1", server.port)) as plain, pytest.raises(NETWORK_ERRORS):
        plain.sendall(b"GET /grader/status/ HTTP/1.1\r\nHost: localhost\r\n\r\n")
        if not plain.recv(64).startswith(b"HTTP"):
            raise ConnectionError
    assert server.status()["runs"] == 0


STAFF, GRADING = {"admin", "frontend"}, {"admin", "runner"}

# With the status that those who may use the route get.
ROUTES = [
    ("POST", "/run/new/1/?problem=sum&language=py3", "pass", STAFF, 200),
    ("POST", "/run/grade/", {"run_ids": []}, STAFF, 200),
    ("POST", "/run/resource/", {"run_id": 9, "filename": "details.json"}, STAFF, 404),
    ("GET", f"/submission/source/{'a' * 32}/", None, STAFF, 404),
    ("POST", "/broadcast/", {"message": "{}"}, STAFF, 200),
    ("GET", "/grader/status/", None, STAFF, 200),
    ("GET", "/metrics", None, STAFF, 200),
    ("POST", "/reload-config/", "", STAFF, 200),
    ("POST", "/ephemeral/run/new/", {}, STAFF, 400),
    ("GET", "/ephemeral/run/0123/details.json", None, STAFF, 404),
    ("GET", "/run/request/?wait=0", None, GRADING, 204),
    ("POST", "/run/5/results/", multipart({"details.json": "{}"}), GRADING, 404),
    ("POST", "/run/5/progress/", "", GRADING, 404),
    ("GET", f"/input/{'a' * 40}/", None, GRADING, 404),
    ("GET", f"/input/sum/{'a' * 40}/", None, GRADING, 404),
]


def test_every_role_against_every_route(server):
    clients = {role: server.client(role) for role in ("none", "submitter", "runner", "frontend", "admin")}
    for method, path, body, allowed, status in reversed(ROUTES):
        for role, client in clients.items():
            reply = client.send(method, path, body, MULTIPART if "results" in path else None).reply()
            assert reply.status == (status if role in allowed else 403), (role, path, reply)
            assert role in allowed or "role" in reply.reason
    assert server.status()["runs"] == 1


def test_the_configuration_grants_roles_by_name(tmp_path, certificates):
    names = {"frontend_names": "site.example.org", "runner_names": "r*.example.org",
             "admin_names": "root.example.org, submitter, r1*"}
    with Server(tmp_path, certificates, **names) as server:
        def may(context):
            client = Client(server.port, context)
            return [client.get(path).status != 403 for path in ("/metrics", "/run/request/?wait=0")]

        def named(subject):
            return signed_by(certificates.folder, tmp_path, subject)

        assert may(named("/CN=site.example.org")) == [True, False]
        assert may(named("/CN=r1.example.org")) == [False, True]
        assert may(named("/CN=root.example.org")) == [True, True]
        assert may(named("/OU=admin/CN=other.example.org")) == [False, False]
        assert may(named("/OU=gradefs:admin")) == [False, False]
        assert may(certificates.context("submitter")) == [False, False]


def test_a_runner_goes_by_its_certificate_and_ends_only_its_own_claims(server):
    server.client("frontend").submit(1)
    own, other = server.client("runner-1"), server.client("runner-2")
    job = own.claim({"OmegaUp-Runner-Name": "runner-2"})
    assert [claim["name"] for claim in server.status()["queue"]["running"]] == ["runner-1"]
    assert other.finish(job).status == other.post(f"/run/{job['attempt_id']}/progress/").status == 403
    assert other.begin_upload(job).reply().status == 403
    assert own.finish(job, {"details.json": '{"verdict":"AC","score":1,"judged_by":"runner-2"}'}).status == 200
    assert server.client("frontend").details(1)["judged_by"] == "runner-1"
    assert [line["status"] for line in server.attempts()] == ["ok"]


def test_revocation_takes_effect_on_a_running_grader(tmp_path):
    certificates = Certificates(tmp_path / "certs")
    with Server(tmp_path, certificates) as server:
        site, kept, waiting, sending = (server.client(name) for name in ("frontend", *["runner-1"] * 3))
        site.submit(1)
        sending.begin_upload(kept.claim()).chunk(part(".keepalive", ""))
        waiting.send("GET", "/run/request/")
        server.await_polls(1)

        gradefs("certs", "revoke", certificates.folder, "runner-1")
        site.submit(2)
        sending.chunk(multipart({"details.json": '{"verdict":"AC","score":1}'})).chunk(b"")
        for reply in (waiting.reply(), sending.reply(), kept.get("/run/request/"),
                      server.client("runner-1").get("/run/request/")):
            assert reply.status == 403 and "revoked" in reply.reason
        assert server.status()["verdicts"]["AC"] == 0

        (certificates.folder / "crl.pem").rename(tmp_path / "crl.pem")
        (certificates.folder / "crl.pem").write_text("damaged")
        assert kept.get("/run/request/").status == 403
        (tmp_path / "crl.pem").rename(certificates.folder / "crl.pem")
        shutil.rmtree(certificates.of("runner-1"))
        assert server.client("runner-1").claim()["problem"] == "sum"
        assert kept.get("/run/request/").status == 403


def test_the_owner_is_the_name_as_it_was_issued(server):
    names = ["ana+cs1", "Díaz, Ana", '#1 <"a;b">', "a\\b", "𝒜" * 60]
    for name in names:
        assert server.client(name, "submitter").send("PUT", "/fs/queue/new/sum.py", "pass").reply().status == 200
    assert [line["owner"] for line in server.ledger_file() if line["event"] == "submitted"] == names
