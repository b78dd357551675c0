"""What every command has in common, and the manual pages, completion and example configuration that describe them."""
import functools
import json
import os
import re
import shlex
import subprocess

import pytest

from grader import Grader
from harness import BUILD, PROBLEMS, ROOT, SUM_PY, gradefs, write_tree
from terminal import on_terminal

DEPLOY = ROOT / "examples/deploy"
COMMON = {"--help", "--config", "--set"}
COLOUR, PROGRESS = re.compile("\033\\[[0-9;]*m"), "\r\033[K"


@functools.cache
def help_of(command):
    return gradefs(*command, "--help").stdout


def words_after(command):
    head = re.split("Help Options:|Example:", help_of(command))[0]
    choice = re.search(r"\] (\w+(?:\|\w+)+) ", head)
    return choice[1].split("|") if choice else re.findall(r"^  (?!gradefs)([a-z]+) ", head, re.M)


def commands(parent=()):
    """Every command as a tuple of words, also those that only have further commands."""
    return [parent] + [command for word in words_after(parent) for command in commands((*parent, word))]


def leaves():
    return [command for command in commands() if not words_after(command)]


def options_of(command):
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", help_of(command), re.M))


def manual(section):
    done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", ROOT / f"docs/man/gradefs.{section}"],
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def complete(*lines):
    """What completion offers at the end of each line."""
    script = f"source {shlex.quote(str(DEPLOY / 'gradefs.bash'))}\n"
    for line in lines:
        words = ["gradefs", *line.replace("=", " = ").split(" ")]
        script += f"COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}; _gradefs; echo ${{COMPREPLY[@]}}\n"
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True, cwd=ROOT,
                          env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    return [set(line.split()) for line in done.stdout.splitlines()]


def test_help_lists_every_command_that_the_program_has():
    table = re.findall(r'^    \{"([a-z]+)", cmd_\w+, "', (ROOT / "fs/cli/main.c").read_text(), re.M)
    assert words_after(()) == table and {("batch", "run"), ("certs", "issue"), ("top",)} <= set(leaves())


def test_every_command_has_help_with_an_example_that_uses_its_own_options():
    for command in commands():
        example = help_of(command).partition("Example:\n")[2]
        lines = re.findall(" ".join(["gradefs", *command]) + r"\b[^|&\n]*", example)
        assert lines, command
        assert words_after(command) or set(re.findall(r"--[a-z-]+", " ".join(lines))) <= options_of(command), command


def test_every_command_refuses_an_unknown_option_in_plain_text_on_stderr():
    for command in commands():
        done = gradefs(*command, "--no-such-option", status=2)
        assert "--help" in done.stderr and "\033" not in done.stderr and done.stdout == "", command


def test_every_mistyped_command_suggests_the_nearest():
    for *parent, word in commands()[1:]:
        assert f'Did you mean "{word}"?' in gradefs(*parent, word + word[-1], status=2).stderr


def test_mistyped_problem_suggests_the_nearest(tmp_path):
    source = write_tree(tmp_path, {"summ.py": SUM_PY}) / "summ.py"
    with Grader(tmp_path, runners=0) as g:
        g.submit("sum.py", SUM_PY)
        for arguments in (["judge", PROBLEMS / "summ", source], ["verify", PROBLEMS / "summ"],
                          ["judge", "summ", source, "--set", f"problems={PROBLEMS}"], ["submit", g.mount, source],
                          ["changes", g.mount, "--problem", "summ"]):
            assert 'Did you mean "sum"?' in gradefs(*arguments, status=3).stderr


def test_colour_and_progress_appear_only_on_a_terminal_and_no_color_is_respected(tmp_path):
    event = {"id": "1", "user": "ana", "problem": "one", "language": "py3", "source": SUM_PY}
    write_tree(tmp_path, {"one/1.in": "1 2", "one/1.out": "3", "one/solutions/solution.py": SUM_PY, "sum.py": SUM_PY,
                          "work/problems/one/1.in": "1 2", "work/problems/one/1.out": "3",
                          "work/in/a.jsonl": json.dumps(event) + "\n"})
    with Grader(tmp_path) as g:
        for line, has_colour, has_progress in [
            ("judge one sum.py one/solutions", True, True), ("verify one", True, True), ("doctor", True, False),
            ("submit mnt sum.py --wait", False, True), ("batch run work --run-id=1", False, True),
            ("compare one/1.out one/1.in", False, False), ("top mnt --once", False, False),
            ("changes mnt", False, False), (f"fsck {g.state.name}", False, False),
        ]:
            piped = gradefs(*line.split(), cwd=tmp_path, status=None)
            assert piped.returncode in (0, 1) and not re.search("\033|\r", piped.stdout + piped.stderr), line
            shown = on_terminal(*line.split(), cwd=tmp_path)
            assert (bool(COLOUR.search(shown)), PROGRESS in shown) == (has_colour, has_progress), line
            assert not has_colour or not COLOUR.search(on_terminal(*line.split(), cwd=tmp_path, NO_COLOR="1")), line


def test_manual_page_has_every_command_with_just_its_options():
    text = manual(1)
    sections = re.split(r"^   (?=gradefs )", text.partition("\nCOMMANDS\n")[2].partition("\nSIGNALS\n")[0], flags=re.M)
    assert len(sections[1:]) == len(leaves()) and all(option in text for option in COMMON)
    for command, section in zip(leaves(), sections[1:]):
        assert section.split()[:len(command) + 1] == ["gradefs", *command]
        assert set(re.findall(r"--[a-z-]+", section)) == options_of(command) - COMMON, command


def test_manual_page_of_the_tree_has_every_path_verdict_and_column(tmp_path):
    with Grader(tmp_path) as g:
        g.submit("sum.py", SUM_PY)
        g.wait("sum.py")
        words = [*g.list(""), *(f"queue/{name}" for name in g.list("queue")), *g.list("runs/1"),
                 *g.status()["verdicts"], *g.read("scores.csv").splitlines()[0].split(","), *g.ledger("attempt")[0]]
    text = manual(5)
    assert [word for word in words if not re.search(rf"\b{re.escape(word)}\b", text)] == []


def test_completion_offers_every_command_and_option():
    lines = [" ".join([*command, "" if words_after(command) else "--"]) for command in commands()]
    assert complete(*lines) == [set(words_after(command)) or options_of(command) for command in commands()]


def test_completion_offers_values_that_the_commands_take():
    assert complete("mou", "mount g --state doc", "mount g --log-level=w", "judge ", "nonsense --") == [
        {"mount"}, {"docs"}, {"warning"}, set(), set()]
    for line in ["certs issue d n --role", "judge p s --scoring", "judge p s --score-mode", "serve --log-level",
                 "compare a b --validator", "judge p s --validator", "accounts make ana --role", "accounts"]:
        refusal = gradefs(*line.split(), "?", status=2).stderr
        offered = complete(line + " ")[0] - {"none"}
        assert len(offered) > 1 and offered <= set(re.findall(r"[\w-]+", refusal)), line
    assert complete("compare a b --validator i", "judge p s --validator c") == [{"icpc"}, {"custom"}]


@pytest.mark.parametrize("uncommented", [False, True])
def test_example_configuration_is_accepted(tmp_path, uncommented):
    text = (DEPLOY / "gradefs.conf").read_text()
    text = re.sub(r"^#(?=\w+ = )|^# (?=\[|\w+ = )", "", text, flags=re.M) if uncommented else text
    write_tree(tmp_path, {"g.conf": text, "a.dash": "echo 3", "one/1.in": "", "one/1.out": "3"})
    done = gradefs("judge", "one", "a.dash", "--config", "g.conf", cwd=tmp_path, status=0 if uncommented else 3)
    assert not uncommented or "AC" in done.stdout


def test_example_configuration_has_every_setting_at_its_default():
    table = dict(re.findall(r'\{KEY\((\w+)\), \w+, "([^"]*)"', (ROOT / "grader/base/settings.c").read_text()))
    example = dict(re.findall(r"^#(\w+) = ?(.*)$", (DEPLOY / "gradefs.conf").read_text(), re.M))
    assert example == {**table, "runners": ""}
