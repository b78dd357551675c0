"""A grader that listens on loopback, and clients with certificates to talk to it."""
import http.client
import json
import re
import socket
import ssl
import subprocess
from collections import namedtuple
from contextlib import closing
from urllib.parse import urlencode

import pytest

from grader import AC, Grader
from harness import GRADEFS, SUM_PY, eventually, gradefs

BOUNDARY = "test-boundary"
MULTIPART = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
CLOSING = f"--{BOUNDARY}--\r\n".encode()
NETWORK_ERRORS = (OSError, http.client.HTTPException)


class Reply(namedtuple("Reply", "status headers body")):
    @property
    def json(self):
        return json.loads(self.body)

    @property
    def reason(self):
        """The sentence of an error."""
        assert self.json["status"] == "error"
        return self.json["error"]


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def part(filename, content):
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{filename}"\r\n\r\n'
    return head.encode() + as_bytes(content) + b"\r\n"


def multipart(files):
    return b"".join(part(name, content) for name, content in files.items()) + CLOSING


class Certificates:
    """An authority's folder. A client's certificate is issued when it is first asked for."""

    def __init__(self, folder, *hosts):
        self.folder = folder
        gradefs("certs", "init", folder, *hosts)

    @classmethod
    def existing(cls, folder):
        """An authority that has been made already."""
        certificates = cls.__new__(cls)
        certificates.folder = folder
        return certificates

    def of(self, name, role=None):
        """Without a role, the name up to its first dash is the role."""
        if not (self.folder / name).exists():
            gradefs("certs", "issue", self.folder, name, "--role", role or name.split("-")[0])
        return self.folder / name

    def context(self, name, role=None):
        context = ssl.create_default_context(cafile=self.folder / "ca.pem")
        context.load_cert_chain(self.of(name, role) / "cert.pem", self.of(name) / "key.pem")
        return context


class Client:
    """One connection, kept alive."""

    def __init__(self, port, context):
        self.link = http.client.HTTPSConnection("127.0.0.1", port, context=context, timeout=120)

    def close(self):
        self.link.close()

    def send(self, method, path, body=None, headers=None):
        """Sends a request without waiting for the reply. A body that is an iterator goes in chunks."""
        self.link.request(method, path, json.dumps(body).encode() if isinstance(body, dict) else as_bytes(body),
                          headers or {})
        return self

    def reply(self):
        response = self.link.getresponse()
        return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers).reply()

    def post(self, path, body=b"", headers=None):
        return self.send("POST", path, body, headers).reply()

    def begin(self, path, headers):
        """Sends only the head of a POST."""
        self.link.putrequest("POST", path)
        for name, value in headers.items():
            self.link.putheader(name, value)
        self.link.endheaders()
        return self

    def chunk(self, data):
        """An empty chunk ends the body."""
        self.link.send(b"%x\r\n%s\r\n" % (len(data), data))
        return self

    def submit(self, run_id, source=SUM_PY, **terms):
        return self.post(f"/run/new/{run_id}/?" + urlencode({"problem": "sum", "language": "py3", **terms}), source)

    def resource(self, run_id, filename="details.json"):
        return self.post("/run/resource/", {"run_id": run_id, "filename": filename})

    def details(self, run_id):
        """Waits for the run's result."""
        return eventually(lambda: (reply := self.resource(run_id)).status == 200 and reply.json, timeout=120)

    def claim(self, headers=None):
        reply = self.get("/run/request/", headers)
        assert reply.status == 200, reply
        return reply.json

    def finish(self, job, files=None, query="", headers=None):
        body = multipart(files or {"details.json": AC})
        return self.post(results_path(job) + query, body, {**MULTIPART, **(headers or {})})

    def begin_upload(self, job):
        return self.begin(results_path(job), {**MULTIPART, "Transfer-Encoding": "chunked"})


def results_path(job):
    return f"/run/{job['attempt_id']}/results/"


def is_closed(link):
    """Reads a socket to its end, and says whether that came before its time-out."""
    try:
        while link.recv(65536):
            pass
    except socket.timeout:
        return False
    except OSError:
        pass
    return True


class Server(Grader):
    """`with Server(tmp_path, certificates) as s: s.client("frontend").submit(1)`. It starts no runner and no mount
    unless asked to, and keeps its port across restarts."""

    def __init__(self, folder, certificates, listen="127.0.0.1:0", runners=0, mount=False, **settings):
        super().__init__(folder, "--certs", certificates.folder, "--listen", listen, runners=runners, mount=mount,
                         **settings)
        self.certificates = certificates
        self.port = None
        self.clients, self.workers = [], []

    def start(self, prefix=(), env=None):
        super().start(prefix, env)
        address = re.findall(r"Listening on https://(\S+)", self.log.read_text())[-1]
        self.arguments = [re.sub(r"^[\d.]+:0$", address, argument) for argument in self.arguments]
        self.url, self.port = f"https://{address}", int(address.rsplit(":", 1)[1])
        return self

    def client(self, name, role=None):
        self.clients.append(Client(self.port, self.certificates.context(name, role)))
        return self.clients[-1]

    def status(self):
        with closing(Client(self.port, self.certificates.context("admin"))) as admin:
            return admin.get("/grader/status/").json

    def await_polls(self, count):
        eventually(lambda: self.status()["queue"]["runner_queue_length"] == count, timeout=120)

    def attempts(self):
        return [line for line in self.ledger_file() if line["event"] == "attempt"]

    def worker(self, name="runner-1", *arguments, prefix=()):
        """Starts `gradefs runner --url` with one slot. What it says goes to NAME.log."""
        with (self.folder / f"{name}.log").open("a") as log:
            self.workers.append(subprocess.Popen(
                [*prefix, GRADEFS, "runner", "--url", self.url, "--certs", self.certificates.of(name), "--slots", "1",
                 *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        return self.workers[-1]

    def close(self):
        for client in self.clients:
            client.close()
        try:
            for worker in self.workers:
                worker.terminate()
                worker.wait(timeout=60)
        finally:
            for worker in self.workers:
                worker.kill()
                worker.wait()
            super().close()


class Machine:
    """A network namespace, which lasts as long as this holds it."""

    def __init__(self):
        self.holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo && exec cat"], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            pytest.skip("a network namespace cannot be made")
        self.prefix = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        self.ip("link set lo up")

    def run(self, *command):
        return subprocess.run([*self.prefix, *command], check=True, stdout=subprocess.PIPE, timeout=60).stdout

    def ip(self, words):
        self.run("ip", *words.split())

    def plug_into(self, hub, number):
        """As 192.0.2.NUMBER, at portNUMBER of the hub's bridge, which is named switch."""
        hub.ip(f"link add port{number} up master switch type veth peer name cable netns {self.holder.pid}")
        self.ip(f"address add 192.0.2.{number}/24 dev cable")
        self.ip("link set cable up")

    def close(self):
        self.holder.communicate()


@pytest.fixture(name="certificates", scope="session")
def certificates_fixture(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(name="server")
def server_fixture(tmp_path, certificates):
    with Server(tmp_path, certificates) as server:
        yield server
