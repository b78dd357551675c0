"""Running gradefs for others: the systemd units, schedulers, metrics, logs and the retention of artifacts."""
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from grader import Daemon, Grader, Tree
from harness import BUILD, GRADEFS, PROBLEMS, ROOT, SUM_PY, eventually, gradefs, write_tree
from https import Certificates, Server

UNITS = sorted((ROOT / "examples/deploy").glob("*.service"))


class Service(Daemon):
    """A unit's own command and environment, with systemd's folders moved below one of the test's."""

    def __init__(self, name, root, mount=None):
        text = (ROOT / "examples/deploy" / name).read_text()
        for specifier, folder in {"%E": "etc", "%S": "lib", "%C": "cache", "%t": "run"}.items():
            text = text.replace(specifier, str(root / folder))
        self.unit = dict(re.findall(r"^(\w+)=(.*)$", text, re.M))
        # A file whose name follows a dash is optional, and no test writes one.
        path = self.unit["EnvironmentFile"]
        with open(os.devnull if path.startswith("-") else path) as file:
            self.environment = dict(word.split("=") for word in f"{self.unit['Environment']} {file.read()}".split())
        command = re.sub(r"\$\{(\w+)\}", lambda name: self.environment[name[1]], self.unit["ExecStart"])
        super().__init__(root / name, shlex.split(command)[1:], mount)

    def start(self):
        assert (self.unit["Type"], self.unit["Delegate"], self.unit["KillMode"]) == ("notify", "yes", "mixed")
        return super().start(env=self.environment)

    def reload(self):
        subprocess.run(self.unit["ExecReload"].replace("$MAINPID", str(self.process.pid)).split(), check=True)


def test_units_pass_systemd_analyze_and_their_users_can_be_made(tmp_path):
    for unit in UNITS:
        (tmp_path / unit.name).write_text(unit.read_text().replace("ExecStart=gradefs ", f"ExecStart={GRADEFS} "))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *tmp_path.iterdir()],
                          capture_output=True, text=True)
    assert done.returncode == 0 and "gradefs" not in done.stdout + done.stderr, done.stderr
    users = subprocess.run(["systemd-sysusers", "--dry-run", f"--root={tmp_path}", "-"], capture_output=True, text=True,
                           input=(ROOT / "examples/deploy/sysusers.conf").read_text(), check=True).stderr
    assert set(re.findall(r"Creating user '([\w-]+)'", users)) == {
        re.search("^User=(.*)", unit.read_text(), re.M)[1] for unit in UNITS}


def test_commands_of_the_units_get_ready_grade_reload_and_stop_cleanly(tmp_path):
    certificates = Certificates(tmp_path / "etc/gradefs/certs")
    shutil.copytree(certificates.of("runner-1"), tmp_path / "etc/gradefs/runner")
    write_tree(tmp_path / "etc/gradefs", {
        "gradefs.conf": "problems = problems\nrunners = 0\nlisten = 127.0.0.1:0\ncerts = certs\n",
        "problems/.keep": ""})
    g = Tree()
    g.mount = tmp_path / "run/gradefs/mnt"
    with Service("gradefs.service", tmp_path, g.mount) as grader:
        shutil.copytree(PROBLEMS / "sum", tmp_path / "etc/gradefs/problems/sum")
        grader.reload()
        eventually(lambda: g.list("problems") == ["sum"])
        url = re.search(r"https://\S+", grader.log.read_text())[0]
        (tmp_path / "etc/gradefs/runner.env").write_text(f"GRADEFS_URL={url}\n")
        with Service("gradefs-runner.service", tmp_path):
            g.submit("sum.py", SUM_PY)
            assert g.wait("sum.py").startswith("AC")
        grader.stop()
        assert g.list("") == []
    assert (tmp_path / "lib/gradefs/ledger.jsonl").exists() and os.listdir(tmp_path / "cache/gradefs-runner")


def family(pid):
    """A process and all below it, with their names, parents first."""
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return [(int(pid), Path(f"/proc/{pid}/comm").read_text().strip())] + [kin for c in children for kin in family(c)]


def napping(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        kin = family(pid)
        return any(name == "napping" for _, name in kin) and kin


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("ending", ["signal.SIG_DFL", "lambda *_: sys.exit(143)"], ids=["dies", "exits"])
def test_signal_to_every_process_of_a_runner_is_not_the_verdict(tmp_path, order, ending):
    source = (f"import signal, sys, time; signal.signal(signal.SIGTERM, {ending})\n"
              "import ctypes; ctypes.CDLL(None).prctl(15, b'napping'); time.sleep(50)")  # PR_SET_NAME
    problems = write_tree(tmp_path / "problems", {
        "nap/1.in": "", "nap/1.out": "", "nap/settings.json": '{"Limits": {"TimeLimit": "30s"}}'})
    with Grader(tmp_path, problems=problems, runners=0) as g, \
            Daemon(tmp_path / "runner", ["runner", "--mount", g.mount, "--slots", 1]) as runner:
        g.submit("nap.py", source)
        for pid, _ in order(eventually(lambda: napping(runner.process.pid), timeout=120)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        assert runner.process.wait(timeout=60) == 0
        assert [line["status"] for line in eventually(lambda: g.ledger("attempt"))] == ["failed"]
        assert len(g.list("queue/high")) == 1


def test_program_that_signals_itself_is_still_rte(tmp_path):
    write_tree(tmp_path, {"one/1.in": "", "one/1.out": "", "a.py": "import os; os.kill(0, 15)"})
    assert ",RTE," in gradefs("judge", "one", "a.py", "--csv", cwd=tmp_path).stdout


def test_metrics_pass_promtool_and_include_those_that_the_manual_names(tmp_path):
    promtool = shutil.which("promtool", path=f"{BUILD}/tools/promtool/usr/bin:{os.environ['PATH']}")
    if not promtool:
        pytest.skip("needs promtool: tests/setup unpack")
    with Server(tmp_path, Certificates(tmp_path / "certs"), mount=True, replica=tmp_path / "replica") as g:
        texts = [g.read("metrics")]
        g.submit("sum.py", SUM_PY)
        g.finish(g.claim('a "quoted\\" runner'))
        texts.append(g.client("frontend").get("/metrics").body.decode())
    for text in texts:
        done = subprocess.run([promtool, "check", "metrics"], input=text, capture_output=True, text=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")
    named = set(re.findall(r"`((?:quark_grader|gradefs)_\w+)`", (ROOT / "docs/operations.md").read_text()))
    assert named and named <= set(re.findall(r"^\w+", texts[1], re.M))


def test_old_artifacts_go_but_sources_verdicts_and_the_ledger_stay(tmp_path):
    kept = ["ledger", "scores.csv", "verdicts/sum.py", "results/sum.py", "runs/1/source", "runs/1/report.txt"]
    with Grader(tmp_path, keep_artifacts="1d") as g:
        g.submit("sum.py", SUM_PY)
        g.wait("sum.py")
        (g / "queue/rejudge").write_text("sum.py")
        g.wait("sum.py")
        earlier = f"runs/1/history/{g.list('runs/1/history')[0]}"
        kept += [f"{earlier}/verdict", f"{earlier}/details.json"]
        before = [g.read(path) for path in kept]
    with Grader(tmp_path, runners=0, keep_artifacts="1d") as g:
        assert {"logs.txt", "files.zip"} <= set(g.list("runs/1"))
    with Grader(tmp_path, runners=0, keep_artifacts="50ms") as g:
        eventually(lambda: not {"logs.txt", "files.zip"} & {*g.list("runs/1"), *g.list(earlier)})
        assert [g.read(path) for path in kept] == before
    gradefs("fsck", g.state)


@pytest.mark.parametrize("level, shown", [
    ("error", set()), ("warning", {"warning"}), ("info", {"warning", "info"}), ("debug", {"warning", "info", "debug"}),
])
def test_log_has_its_level_and_worse_a_line_each(tmp_path, level, shown):
    folder = write_tree(tmp_path / "problems", {"good/1.in": "1", "good/1.out": "1", "bad/\033[2J\n.in": "1"})
    with Grader(tmp_path, problems=folder, runners=0, log_level=level) as g:
        pass
    lines = [re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z (\w+): [^\033]+", line) for line in g.log.read_text().splitlines()]
    assert all(lines) and {line[1] for line in lines} == shown
