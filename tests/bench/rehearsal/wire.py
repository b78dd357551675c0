"""A lean HTTP client for asyncio. Like a browser it keeps its connections, and opens another when all are in use."""
import asyncio
import asyncio.sslproto
import functools
import gzip
import json
import random
import ssl
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

PATIENCE = 180  # seconds for which anything may go on failing, or stand still
PASSING = (502, 503, 507)  # a proxy's word for a grader that is down; a cap or a stop; a full disk

# asyncio would set aside 256 KiB for each of thousands of connections.
asyncio.sslproto.SSLProtocol.max_size = 32 * 1024


class Failed(Exception):
    """The grader did not do what it promises, or the rehearsal cannot go on."""


class Door(NamedTuple):
    url: str
    authority: Path | None = None  # trusted beside the system's
    certificate: Path | None = None  # a client's folder


class Reply(NamedTuple):
    status: int  # 0 if no answer came
    headers: dict[str, str]
    body: bytes

    def json(self) -> Any:
        packed = self.headers.get("content-encoding") == "gzip"
        return json.loads(gzip.decompress(self.body) if packed else self.body)

    def may_pass(self) -> bool:
        return self.status == 0 or self.status in PASSING


@functools.cache
def tls_of(door: Door) -> ssl.SSLContext | None:
    if door.url.startswith("http:"):
        return None
    context = ssl.create_default_context()
    if door.authority:
        context.load_verify_locations(door.authority)
    if door.certificate:
        context.load_cert_chain(door.certificate / "cert.pem", door.certificate / "key.pem")
    return context


async def read_chunks(reader: asyncio.StreamReader) -> bytes:
    chunks = []
    while size := int(await reader.readline(), 16):
        chunks.append((await reader.readexactly(size + 2))[:-2])
    await reader.readline()
    return b"".join(chunks)


async def read_reply(reader: asyncio.StreamReader) -> Reply:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
    if headers.get("transfer-encoding") == "chunked":
        body = await read_chunks(reader)
    else:
        body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Reply(int(first.split()[1]), headers, body)


async def insist(ask: Callable[[], Awaitable[Reply]]) -> Reply:
    """Asks until the answer is one that will not pass."""
    gives_up_at, pause = time.monotonic() + PATIENCE, 0.1
    while (reply := await ask()).may_pass() and time.monotonic() < gives_up_at:
        await asyncio.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, 2)
    return reply


def expect_success(reply: Reply, what: str) -> Reply:
    if reply.status not in (200, 204):
        raise Failed(f"{what}: {reply.status or 'no answer:'} {reply.body.decode(errors='replace')}")
    return reply


class Client:
    def __init__(self, door: Door, headers: dict[str, str] | None = None) -> None:
        self.door, self.address = door, urlsplit(door.url)
        self.headers = {"Host": self.address.netloc, **(headers or {})}
        self.idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.setbacks = 0  # requests that met no grader, or a refusal that passes

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        while self.idle:
            reader, writer = self.idle.pop(0)
            if not reader.at_eof() and not writer.is_closing():
                return reader, writer
            writer.transport.abort()
        tls = tls_of(self.door)
        return await asyncio.open_connection(self.address.hostname, self.address.port or (443 if tls else 80), ssl=tls)

    async def exchange(self, request: bytes) -> Reply:
        reader, writer = await self.connect()
        try:
            writer.write(request)
            reply = await read_reply(reader)
        except BaseException:
            writer.transport.abort()
            raise
        if reply.headers.get("connection") == "close":
            writer.transport.abort()
        else:
            self.idle.append((reader, writer))
        return reply

    async def ask(self, method: str, path: str, body: bytes = b"", kind: str = "application/json") -> Reply:
        """Asks once."""
        headers = {**self.headers, "Content-Type": kind, "Content-Length": len(body)} if body else self.headers
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        try:
            reply = await self.exchange(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + body)
        except ssl.SSLCertVerificationError as error:
            raise Failed(f"{self.door.url} is not trusted: {error.verify_message}") from error
        except (OSError, asyncio.IncompleteReadError) as error:
            reply = Reply(0, {}, str(error).encode())
        self.setbacks += reply.may_pass()
        return reply

    async def must(self, method: str, path: str, body: bytes = b"") -> Reply:
        """Asks until it works."""
        return expect_success(await insist(lambda: self.ask(method, path, body)), f"{method} {path}")

    def hang_up(self) -> None:
        while self.idle:
            self.idle.pop()[1].transport.abort()


def browser(site: Door, cookie: str | None = None) -> Client:
    return Client(site, {"Origin": site.url, "Accept-Encoding": "gzip", **({"Cookie": cookie} if cookie else {})})
