"""`gradefs compare`."""
import pytest

from harness import gradefs, write_tree


def compare(folder, expected, output, *options, status):
    write_tree(folder, {"expected": expected, "output": output})
    return gradefs("compare", *options, "expected", "output", cwd=folder, status=status)


@pytest.mark.parametrize("options, expected, output, score", [
    ([], "1 2\n", "1\r\n2", "1/1"),
    ([], "yes", "YES", "0/1"),
    (["--validator=token-caseless"], "sí", "SÍ", "1/1"),
    (["--validator=token-numeric"], "0.5", "0.5000001", "1/1"),
    (["--validator=token-numeric"], "0.5", "0.501", "0/1"),
    (["--validator=token-numeric", "--tolerance=1e-3"], "0.5", "0.501", "1/1"),
    (["--validator=literal"], "", "0.75 points", "3/4"),
    (["--validator=literal"], "", "none", "0/1"),
    (["--validator=icpc", "--tolerance=0.01"], "Area 100", "AREA 1.005e2", "1/1"),
    (["--validator=icpc", "--flags=case_sensitive  float_tolerance 0.01"], "Area 100", "AREA 100", "0/1"),
])
def test_score_comes_first_and_only_a_full_one_exits_with_0(tmp_path, options, expected, output, score):
    done = compare(tmp_path, expected, output, *options, status=int(score != "1/1"))
    assert done.stdout.splitlines()[0] == score and done.stderr == ""


def test_tolerance_that_the_validator_ignores_draws_a_warning(tmp_path):
    assert "--tolerance is ignored" in compare(tmp_path, "1.0", "1.00001", "--tolerance=1e-3", status=1).stderr


def test_first_mismatch_is_placed_and_safe_on_a_terminal(tmp_path):
    done = compare(tmp_path, "a\nñ 7 8\n", "a\nñ  7\u200b\x1b[2J".encode() + b"\xff 9", status=1)
    assert done.stdout == '0/1\nline 2, column 4: expected "7", but the output has "7\\u200b\\x1b[2J\\xff"\n'


@pytest.mark.parametrize("space, letter", [("\u00a0", "a"), ("\u3000", "A")])
def test_long_line_with_only_unicode_spaces_is_compared_to_its_end(tmp_path, space, letter):
    """Searching a window again for each of these tokens would outlast the command's time."""
    done = compare(tmp_path, f"a{space}" * 10**7 + "x", f"{letter}{space}" * 10**7 + "y", "--validator=token-caseless",
                   status=1)
    assert 'column 20000001: expected "x"' in done.stdout


def test_long_output_through_a_pipe(tmp_path):
    numbers = [str(number) for number in range(100_000)]
    expected = write_tree(tmp_path, {"expected": " ".join(numbers)}) / "expected"
    assert gradefs("compare", expected, "-", input="\r\n".join(numbers)).stdout == "1/1\n"
    done = gradefs("compare", expected, "-", input="\n".join(numbers[:-1]) + "\n", status=1)
    assert 'line 100000, column 1: expected "99999", but the output ends' in done.stdout


@pytest.mark.parametrize("arguments, status, message", [
    (["a"], 2, "Usage"),
    (["-", "-"], 2, "Only one"),
    (["--validator=custom", "a", "a"], 2, "token-caseless"),
    (["--tolerance=1,5", "a", "a"], 2, "takes a number"),
    (["--flags=case_sensitive", "a", "a"], 2, "is for --validator icpc"),
    (["--validator=icpc", "--flags=sloppy", "a", "a"], 2, '"sloppy"'),
    (["a", "missing"], 3, "Cannot open missing"),
    (["a", "."], 3, "Is a directory"),
])
def test_mistake_is_named(tmp_path, arguments, status, message):
    done = gradefs("compare", *arguments, cwd=write_tree(tmp_path, {"a": "1"}), status=status)
    assert message in done.stderr and done.stdout == ""
