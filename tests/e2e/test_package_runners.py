"""Each kind of problem that needs more of a runner is graded alike on every kind of runner that has it."""
import contextlib

import pytest

import sample_packages
from crews import Embedded, Remote
from harness import write_tree
from judging import zipped

SAMPLES = {name.lower(): sample for name, sample in vars(sample_packages).items()
           if isinstance(sample, sample_packages.Sample)}
ANSWERS = {"right": zipped({"1.ans": "2", "2.ans": "4"}), "wrong": zipped({"1.txt": "2", "2.txt": "5"})}


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    files = {f"{name}/{path}": text for name, sample in SAMPLES.items() for path, text in sample.files.items()}
    return write_tree(tmp_path_factory.mktemp("problems"), files)


def submit(tree, name, label):
    sample = SAMPLES[name]
    drop = f"{name}.{label}.{sample.suffix}"
    tree.submit(drop, getattr(sample, label) or ANSWERS[label])
    return drop


@pytest.mark.parametrize("kind", [Embedded, Remote])
def test_right_and_wrong_submissions_are_told_apart(tmp_path, problems, kind):
    with contextlib.ExitStack() as stack:
        tree = kind(stack, tmp_path, problems=problems).g
        drops = [submit(tree, name, label) for name in SAMPLES for label in ("right", "wrong")]
        for drop in drops:
            assert tree.wait(drop).split()[0] in (["AC"] if ".right." in drop else ["WA", "PA"]), drop
