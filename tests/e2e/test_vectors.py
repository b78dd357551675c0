"""Answers recorded from omegaUp's grader, one JSON object a line. They are no part of the project. They are looked for
in the folder that GRADEFS_VECTORS names, or else in ../shared/vectors; without them these tests are opt-in.

validators.jsonl  name, validator, tolerance (optional), expected_hex, output_hex, and score ("n/d", or null for 0)
scoring.jsonl     name, policy, max_score, cases (name, weight, the sandbox's verdict, and output for `literal`), and
                  expected: the verdict, score and points of the run, of its groups and of their cases

Where gradefs differs on purpose, a line also has `want`, which replaces `score` or `expected`.
"""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, gradefs, write_tree

FOLDER = Path(os.environ.get("GRADEFS_VECTORS", ROOT.parent / "shared/vectors"))
pytestmark = [] if "GRADEFS_VECTORS" in os.environ or FOLDER.is_dir() else pytest.mark.opt_in


@pytest.fixture
def vectors():
    if pytestmark:
        pytest.skip("GRADEFS_VECTORS names no folder")
    return FOLDER


def test_validators_give_the_recorded_scores(vectors, tmp_path):
    got, want = {}, {}
    for vector in map(json.loads, (vectors / "validators.jsonl").read_text().splitlines()):
        write_tree(tmp_path, {side: bytes.fromhex(vector[f"{side}_hex"]) for side in ("expected", "output")})
        tolerance = [f"--tolerance={vector['tolerance']}"] if "tolerance" in vector else []
        done = gradefs("compare", "--validator", vector["validator"], *tolerance, "expected", "output", cwd=tmp_path,
                       status=None)
        got[vector["name"]] = done.stdout.partition("\n")[0]
        want[vector["name"]] = vector.get("want", vector["score"]) or "0/1"
    assert want and got == want
    print(f"{len(got)} validator vectors agree")


def test_runs_get_the_recorded_results(vectors):
    path = vectors / "scoring.jsonl"
    done = subprocess.run([BUILD / "tests/test_scripted", path], capture_output=True, text=True)
    passed = len(re.findall(r"^ok ", done.stdout, re.M))
    assert done.returncode == 0 and passed == len(path.read_text().splitlines()), done.stdout + done.stderr
    print(f"{passed} scoring vectors agree")
