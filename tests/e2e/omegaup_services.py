"""Loopback stand-ins for omegaUp's gitserver and broadcaster, and certificates like those of an omegaUp site."""
import hashlib
import io
import json
import ssl
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mariadb import lasting_port

GIT_SECRET = "OmegaUpSharedSecret k3y-of-g1t omegaup:grader"


class Certificates:
    """Without roles. A peer's file is its chain, leaf and then authority, and also its whole trust store."""

    def __init__(self, folder, names):
        self.folder = folder
        self.make("ca")
        for name in names:
            self.make(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE",
                      "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1")
            self.chain(name).write_bytes(self.chain(name).read_bytes() + self.chain("ca").read_bytes())

    def make(self, name, *options):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options],
                       cwd=self.folder, check=True, capture_output=True)

    def chain(self, name):
        return self.folder / f"{name}.pem"

    def key(self, name):
        return self.folder / f"{name}.key"

    def context(self, name, protocol=ssl.PROTOCOL_TLS_CLIENT):
        context = ssl.SSLContext(protocol)
        context.load_cert_chain(self.chain(name), self.key(name))
        context.load_verify_locations(self.chain(name))
        context.verify_mode = ssl.CERT_REQUIRED
        return context


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.service.answer(self)

    do_POST = do_GET

    def reply(self, status, body=b""):
        self.wfile.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body))

    def log_message(self, *arguments):
        pass


class Service:
    """Stopped, it refuses connections; started again, it has the same port."""

    def __init__(self, context=None):
        self.port, self.context, self.server = lasting_port(), context, None
        self.start()

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.service = self
        self.server.handle_error = lambda *arguments: None  # a grader that is killed leaves in mid-request
        if self.context:
            self.server.socket = self.context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


class Gitserver(Service):
    def __init__(self):
        self.archives, self.requests = {}, []
        self.fault = None  # a function that answers in the archive's place
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/"

    def publish(self, alias, files):
        """Returns the version."""
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        version = hashlib.sha1(json.dumps(files).encode()).hexdigest()
        self.archives[f"/{alias}/+archive/{version}.tar.gz"] = packed.getvalue()
        return version

    def answer(self, request):
        self.requests.append(request.path)
        if request.headers["Authorization"] != GIT_SECRET:
            request.reply(403)
        elif request.path not in self.archives:
            request.reply(404)
        else:
            (self.fault or self.stream)(request, self.archives[request.path])

    @staticmethod
    def stream(request, archive, trailer=b"Omegaup-Uncompressed-Size: 1\r\n"):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n%b\r\n"
                            % (len(archive), archive, trailer))


class Broadcaster(Service):
    def __init__(self, certificates):
        self.envelopes = []
        self.status = 200
        super().__init__(certificates.context("broadcaster", ssl.PROTOCOL_TLS_SERVER))
        self.url = f"https://127.0.0.1:{self.port}/broadcast/"

    def answer(self, request):
        envelope = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        status = self.status if request.path == "/broadcast/" else 404
        if status == 200:
            self.envelopes.append(envelope)
        request.reply(status, b'{"status":"ok"}')

    def updates(self):
        """The runs that were announced, found by their bytes as the real one finds them."""
        return [json.loads(envelope["message"])["run"] for envelope in self.envelopes
                if '"message":"/run/update/"' in envelope["message"]]
