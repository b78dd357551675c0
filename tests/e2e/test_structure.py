"""The shape that docs/architecture.md promises: includes point downward, and calls within a folder go one way."""
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from harness import GRADEFS

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["fs", "runner", "grader"]

# Beyond the layers: a folder, and those that it must not know.
STRANGERS = {
    "fs/tree/": ("fs/daemon/", "fs/fuse/", "fs/web/", "fs/cli/", "grader/http/"),
    "fs/site/": ("grader/core/", "grader/store/", "fs/daemon/"),
    "fs/clics/": ("grader/core/", "grader/store/", "fs/daemon/"),
    "grader/http/": ("grader/routes/", "grader/certs/", "grader/omegaup/"),
    "grader/core/": ("grader/http/", "grader/routes/", "grader/certs/", "grader/omegaup/"),
    "grader/problem/": ("grader/core/",),
}

TYPE_DEFINITION = re.compile(r"^\} (\w+);|^(?:struct|union|enum) (\w+) \{", re.MULTILINE)


def sources(pattern):
    return sorted(str(path.relative_to(ROOT)) for layer in LAYERS for path in (ROOT / layer).rglob(pattern))


def may_include(source, header):
    if LAYERS.index(header.split("/")[0]) < LAYERS.index(source.split("/")[0]):
        return False
    return not any(source.startswith(folder) and header.startswith(others) for folder, others in STRANGERS.items())


def references():
    """For each source file that is in this build, the files whose functions or tables it uses."""
    build = Path(GRADEFS).parent
    objects = {str(found): source for source in sources("*.c") for target in ("libgradefs.a.p", "gradefs.p")
               if (found := build / target / (source.replace("/", "_") + ".o")).exists()}
    listing = subprocess.run(["nm", "--portability", "--print-file-name", "--extern-only", *objects],
                             check=True, capture_output=True, text=True).stdout
    homes, wanted = {}, defaultdict(set)
    for path, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.MULTILINE):
        if kind == "U":
            wanted[objects[path]].add(symbol)
        else:
            homes[symbol] = objects[path]
    return {source: {homes[symbol] for symbol in wanted[source] if symbol in homes} for source in objects.values()}


def reachable(uses, start):
    found, fresh = set(), {start}
    while fresh:
        found |= fresh
        fresh = {other for source in fresh for other in uses[source]} - found
    return found


def circles(uses):
    """The groups of more than two files of one folder, each of which reaches all the others within that folder."""
    nearby = {source: {other for other in others if Path(other).parent == Path(source).parent}
              for source, others in uses.items()}
    reach = {source: reachable(nearby, source) for source in nearby}
    groups = {tuple(sorted(other for other in reach[source] if source in reach[other])) for source in nearby}
    return sorted(group for group in groups if len(group) > 2)


def repeated_types(texts):
    """The names that more than one definition of a structure, union or enumeration has."""
    names = Counter(closing or tag for text in texts for closing, tag in TYPE_DEFINITION.findall(text))
    return sorted(name for name, count in names.items() if count > 1)


def test_no_two_types_share_a_name():
    assert repeated_types((ROOT / source).read_text() for source in sources("*.[ch]")) == []


def test_includes_point_downward():
    includes = [(source, header) for source in sources("*.[ch]")
                for header in re.findall(r'^#include "(\w+/.*)"', (ROOT / source).read_text(), re.MULTILINE)]
    assert ("fs/tree/tree.c", "fs/tree/tree.h") in includes
    assert [pair for pair in includes if not may_include(*pair)] == []


def test_no_folder_has_a_circle_of_more_than_two_files():
    uses = references()
    assert "fs/tree/walk.c" in uses["fs/tree/local.c"]
    assert circles(uses) == []


def test_the_checks_notice_what_they_are_for():
    assert not may_include("grader/base/a.c", "runner/judge/b.h") and not may_include("fs/tree/a.c", "fs/daemon/b.h")
    assert repeated_types(["typedef struct {\n} Part;", "struct Part {\n};", "typedef enum {\n} Kind;"]) == ["Part"]
    uses = {"x/a": {"x/b"}, "x/b": {"x/c"}, "x/c": {"x/a", "x/d"}, "x/d": {"x/e"}, "x/e": {"x/d"}}
    assert circles(uses) == [("x/a", "x/b", "x/c")]
