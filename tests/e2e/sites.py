"""A grader with --site, and the people and programs that visit it."""
import base64
import http.client
import re
from http.cookies import SimpleCookie

from contests import Hall, Person
from https import Client, Server


def password_of(name):
    return f"{name}'s password"


class Visitor(Client):
    """One connection to the site. Like a browser it keeps its cookie and sends its Origin, unless it has a password."""

    def __init__(self, port, name=None, password=None, context=None, headers=None):
        if context:
            super().__init__(port, context)
        else:
            self.link = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Origin": f"{'https' if context else 'http'}://127.0.0.1:{port}"}
        if name:
            pair = f"{name}:{password or password_of(name)}"
            self.headers = {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}
        self.headers.update(headers or {})

    def send(self, method, path, body=None, headers=None):
        """A header of None is left out."""
        headers = {name: value for name, value in {**self.headers, **(headers or {})}.items() if value is not None}
        return super().send(method, path, body, headers)

    def reply(self):
        reply = super().reply()
        for cookie in SimpleCookie(reply.headers.get("Set-Cookie", "")).values():
            self.headers["Cookie"] = f"{cookie.key}={cookie.value}" if cookie.value else None
        return reply

    def log_in(self, name, password=None):
        return self.post("/site/login", {"name": name, "password": password or password_of(name)})

    def name(self):
        return self.get("/site/me").json["name"]


class Site(Server):
    """A Server that also has the site, at `site_url`. It keeps that port too across restarts."""

    def __init__(self, folder, certificates, site="127.0.0.1:0", **settings):
        super().__init__(folder, certificates, **settings)
        self.arguments.append(f"--site={site}")
        self.accounts = set()

    def start(self, prefix=(), env=None):
        super(Server, self).start(prefix, env)
        self.url, self.site_url = re.findall(r"Listening on (\S+)", self.log.read_text())[-2:]
        self.port, self.site_port = (int(url.rsplit(":", 1)[1]) for url in (self.url, self.site_url))
        self.arguments[self.arguments.index("--listen") + 1] = self.url.split("/")[-1]
        self.arguments[-1] = "--site=" + self.site_url.split("/")[-1]
        return self

    def visitor(self, *arguments, **options):
        self.clients.append(Visitor(self.site_port, *arguments, **options))
        return self.clients[-1]

    def add_account(self, name, role="submitter"):
        """With the password that password_of gives."""
        if name not in self.accounts:
            admin = Person(self.client("admin"), f"/fs/accounts/{name}")
            admin.ask("POST", "?mkdir")
            admin.write("/password", password_of(name))
            admin.write("/role", role)
            self.accounts.add(name)

    def browser(self, name, role="submitter"):
        """Logged in, with a cookie."""
        self.add_account(name, role)
        visitor = self.visitor()
        assert visitor.log_in(name).status == 200
        return visitor

    def program(self, name, role="submitter"):
        """With Basic authentication."""
        self.add_account(name, role)
        return self.visitor(name)


class SiteHall(Hall):
    """A Hall whose people come through the site. Only `admin`, who also judges, has a certificate."""

    def at_top(self, name, role="submitter"):
        if name not in self.people and name != "admin":
            self.people[name] = Person(self.server.browser(name, role))
        return super().at_top(name, role)
