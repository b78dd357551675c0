"""Driving `gradefs judge`, for the tests of judging."""
import io
import json
import zipfile

from harness import PROBLEMS, gradefs, write_tree

SUM = PROBLEMS / "sum"


def judge(folder, sources, *options, problem=SUM, status=0):
    """Grades {file name: source}, and gives {file name: result}. `problem` is a path, or files as for write_tree."""
    if isinstance(problem, dict):
        problem = write_tree(folder / "problem", problem)
    home = write_tree(folder / "class", sources)
    done = gradefs("judge", problem, "--json", *options, "--", *sources, cwd=home, status=status)
    return {row["name"]: row for row in map(json.loads, done.stdout.split("\n")[:-1])}


def verdicts(results):
    return {name: result["verdict"] for name, result in results.items()}


def cases(result):
    return {case["name"]: case for group in result["groups"] for case in group["cases"]}


def steady(result):
    """A copy without the measures, which differ from run to run."""
    measures = {"time", "sys_time", "wall_time", "memory"}
    return json.loads(json.dumps(result), object_hook=lambda row: {key: row[key] for key in row.keys() - measures})


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()
