"""/fs/events as plain lines, as server-sent events and over a WebSocket."""
import json
import struct

import pytest

from harness import eventually, gradefs, write_tree
from https import Server, is_closed, server_fixture  # noqa: F401
from queueing import part, request

SSE = {"Accept": "text/event-stream"}

# The key and its answer are RFC 6455's example.
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
           "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}
ACCEPT = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


class Plain:
    headers = {}

    def __init__(self, server, query="", headers=None, name="frontend"):
        self.client = server.client(name).send("GET", f"/fs/events{query}", None, {**self.headers, **(headers or {})})
        self.socket = self.client.link.sock
        self.response = self.client.link.getresponse()
        assert self.response.status == (101 if "Upgrade" in self.headers else 200)

    def line(self):
        """Empty at the end."""
        return self.response.readline().rstrip(b"\n")

    def close(self):
        self.response.close()
        self.client.close()


class ServerSent(Plain):
    headers = SSE
    id = None

    def line(self):
        while line := self.response.readline():
            field, _, value = line.rstrip(b"\n").partition(b": ")
            if field == b"id":
                self.id = value.decode()
            elif field == b"data":
                assert self.response.readline() == b"\n"
                return value
        return b""


class WebSocket(Plain):
    headers = UPGRADE

    def frame(self):
        first, size = self.response.fp.read(2)
        size = int.from_bytes(self.response.fp.read({126: 2, 127: 8}[size]), "big") if size > 125 else size
        assert first & 0x80
        return first & 15, self.response.fp.read(size)

    def send(self, opcode, data):
        """With a mask of zeros."""
        size = bytes([0x80 | len(data)]) if len(data) < 126 else struct.pack(">BH", 0xFE, len(data))
        self.socket.sendall(bytes([0x80 | opcode]) + size + bytes(4) + data)

    def line(self):
        opcode, data = self.frame()
        assert opcode in (TEXT, CLOSE)
        return data if opcode == TEXT else b""


KINDS = [Plain, ServerSent, WebSocket]
each_kind = pytest.mark.parametrize("kind", KINDS)


def submit(server, *labels):
    client = server.client("frontend")
    for label in labels:
        assert client.send("PUT", f"/fs/queue/new/{label}.json", request()).reply().status == 200


def ledger(server):
    return (server.state / "ledger.jsonl").read_bytes().splitlines()


def await_subscribers(server, count):
    eventually(lambda: server.status()["broadcaster_sockets"] == count, timeout=120)


@each_kind
def test_subscriber_gets_each_new_line_and_is_counted_until_it_leaves(server, kind):
    submit(server, "before")
    leaving, staying = kind(server), kind(server)
    await_subscribers(server, 2)
    submit(server, "a", "b")
    assert [leaving.line(), leaving.line()] == [staying.line(), staying.line()] == ledger(server)[-2:]
    leaving.close()
    await_subscribers(server, 1)
    everything = kind(server, "?after=0")
    assert [everything.line() for _ in ledger(server)] == ledger(server)
    server.stop()
    assert staying.line() == b""


def test_server_sent_events_resume_across_a_restart_without_a_gap_or_a_repeat(server):
    quiet = ServerSent(server)
    server.stop()
    assert quiet.line() == b"" and quiet.response.headers["Content-Type"] == "text/event-stream"
    submit(server.start(), "a", "b", "c")
    first = ServerSent(server, headers={"Last-Event-ID": quiet.id})
    assert json.loads(first.line())["name"] == "a.json"
    second = ServerSent(server, "?after=0", {"Last-Event-ID": first.id})
    submit(server, "d")
    assert [second.line() for _ in range(3)] == ledger(server)[-3:]
    assert int(second.id) == server.status()["ledger"]["size"]
    for wrong in (int(first.id) + 1, int(second.id) + 1, -1, "x"):
        assert "Last-Event-ID" in server.client("admin").get("/fs/events", {"Last-Event-ID": str(wrong)}).reason


def test_websocket_answers_pings_and_closes_and_refuses_what_is_wrong(server):
    polite, wordy, garbled = (WebSocket(server, headers={"Origin": server.url}) for _ in range(3))
    assert polite.response.headers["Sec-WebSocket-Accept"] == ACCEPT
    polite.send(TEXT, b"ignored")
    polite.send(PING, b"there?")
    assert polite.frame() == (PONG, b"there?")
    polite.send(CLOSE, struct.pack(">H", 1000))
    wordy.send(TEXT, b"x" * 5000)
    garbled.socket.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert [each.frame() for each in (polite, wordy, garbled)] == [
        (CLOSE, struct.pack(">H", code)) for code in (1000, 1009, 1002)]
    await_subscribers(server, 0)
    for name, change, status in [("admin", {"Origin": "https://elsewhere.example"}, 403), ("submitter", {}, 403),
                                 ("runner", {}, 403), ("admin", {"Sec-WebSocket-Version": "8"}, 400)]:
        assert server.client(name).get("/fs/events", {**UPGRADE, **change}).status == status


@each_kind
def test_revoked_subscriber_gets_nothing_more(server, kind):
    name = f"frontend-revoked-{kind.__name__}"
    subscriber = kind(server, name=name)
    gradefs("certs", "revoke", server.certificates.folder, name)
    submit(server, "secret")
    await_subscribers(server, 0)
    assert b"secret" not in subscriber.response.fp.read()


def test_subscriber_that_stops_reading_is_dropped_and_delays_nobody(tmp_path, certificates):
    """Each attempt lists its finished cases. With these names a line spans chunks, and 100 fill any buffer."""
    cases = [f"{number:0200}" for number in range(400)]
    write_tree(tmp_path / "problems/sum", {f"{name}.{side}": "1" for name in cases for side in ("in", "out")})
    with Server(tmp_path, certificates, problems=tmp_path / "problems") as server:
        submit(server, "long")
        runner = server.client("runner")
        parts = {name: json.loads(part(name)) for name in cases}
        assert runner.post(f"/run/{runner.claim()['attempt_id']}/progress/", parts).status == 200
        for attempt in range(1, 120):
            runner.post(f"/fs/runners/runner/1.{attempt}?rename=queue/high/")
            runner.post(f"/fs/queue/high/1.{attempt + 1}?rename=runners/runner/")
        server.stop()
        lines = ledger(server)
        assert len(lines[3]) > 80_000 and sum(map(len, lines)) > 9_000_000
        server.arguments.append("--set=idle_timeout=3s")
        server.start()
        stalled = [kind(server, "?after=0") for kind in KINDS]
        quick = []
        for kind in KINDS:
            quick.append(kind(server, "?after=0"))
            assert [quick[-1].line() for _ in ledger(server)] == ledger(server)
        await_subscribers(server, len(quick))
        submit(server, "fresh")
        assert [json.loads(each.line())["name"] for each in quick] == ["fresh.json"] * len(quick)
        assert all(is_closed(each.socket) for each in stalled)
