"""Writing problem packages, and seeing what gradefs makes of them."""
import json
import tempfile
from pathlib import Path

from harness import gradefs, write_tree


class Version:
    """The folder that a package became."""

    def __init__(self, folder):
        self.name = folder.name
        self.folder = folder
        self.settings = json.loads((folder / "settings.json").read_text())
        self.groups = {group["Name"]: group for group in self.settings["Cases"]}
        self.weights = {case["Name"]: case.get("ExactWeight", case["Weight"])
                        for group in self.groups.values() for case in group["Cases"]}

    def read(self, name):
        return (self.folder / name).read_bytes()


class Desk:
    """A package is given as a path, or as {relative path: content}."""

    def __init__(self, folder):
        self.folder = folder

    def fresh(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def write(self, package):
        return write_tree(self.fresh() / "p", package) if isinstance(package, dict) else package

    def load(self, package, options, status, store=None):
        """Grades an output-only submission, which runs no program. Returns the versions in the store, and stderr."""
        cache = store or self.folder / "cache"
        before = set(cache.glob("problems/[!.]*"))
        source = write_tree(self.folder, {"nothing.cat": "0\n"}) / "nothing.cat"
        done = gradefs("judge", self.write(package), source, "--set", f"cache={cache}", *options, status=status)
        assert not list(cache.glob("problems/.staging/*"))
        return set(cache.glob("problems/[!.]*")) - before, done.stderr

    def attempt(self, package, *options):
        """Returns the version's name, or None if the package is refused; and stderr."""
        made, message = self.load(package, options, None, self.fresh())
        assert made or message
        return (made.pop().name if made else None), message

    def version(self, package, *options):
        (folder,), _ = self.load(package, options, 0, self.fresh())
        return Version(folder)

    def refusal(self, package, *options):
        made, message = self.load(package, options, 3)
        assert not made
        return message

    def verify(self, package, *options, status=0):
        done = gradefs("verify", "--json", self.write(package), *options, status=status)
        return {row["solution"]: row for row in map(json.loads, done.stdout.splitlines())}
