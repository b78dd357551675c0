"""The languages beyond the usual ones, each with its real toolchain. Those in `large` of packages.txt are opt-in."""
import json
from collections import namedtuple

import pytest

from harness import SUM_PY
from judging import cases, judge, verdicts
from test_languages import configured, need

# Each reads a number N. For 1 it crashes, for 2 it takes all the memory, and for any other it counts to N by recursion.
Program = namedtuple("Program", "id extension source is_large", defaults=[True])

NATIVE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
%s
int count(int n) { volatile int one = 1; return n ? count(n - 1) + one : 0; }
int main(void) {
    int n;
    scanf("%%d", &n);
    if (n == 1) abort();
    while (n == 2) { char *volatile block = (char *)malloc(1 << 20); memset(block, 1, 1 << 20); }
    printf("%%d", count(n));
}
"""
PROGRAMS = [
    Program("c17-gcc", "c17-gcc", NATIVE % '_Static_assert(__STDC_VERSION__ == 201710, "");', False),
    Program("cpp23-gcc", "cpp23-gcc", NATIVE % "static_assert(__cplusplus > 202002 && 1uz);", False),
    Program("pl", "pl", """sub count { my $n = shift; $n ? count($n - 1) + 1 : 0 }
my $n = <STDIN>;
die if $n == 1;
push @all, "x" x 1e6 while $n == 2;
print count($n);
""", False),
    Program("bash", "sh", """count() { if (($1)); then count $(($1 - 1)); ((++total)); fi; }
read -r n
((n == 1)) && exit 1
while ((n == 2)); do all="x$all$all"; done
count 500
echo $((n / 500 * total))
""", False),
    Program("ts", "ts", """import * as fs from "fs";
const count = (n: number): number => n ? count(n - 1) + 1 : 0;
const n: number = Number(fs.readFileSync(0, "utf8")), all: number[][] = [];
if (n == 1) throw new Error();
while (n == 2) all.push(new Array(1e6).fill(0.5));
console.log(count(n));
"""),
    Program("pypy3", "pypy", """import __pypy__
def count(n): return count(n - 1) + 1 if n else 0
n, kept = int(input()), []
assert n != 1
while n == 2: kept.append([len(kept)] * 100000)
print(count(n))
"""),
    Program("kt", "kt", """fun count(n: Int): Int = if (n > 0) count(n - 1) + 1 else 0
fun main() {
    val n = readLine()!!.toInt()
    val all = ArrayList<LongArray>()
    check(n != 1)
    while (n == 2) all.add(LongArray(100000))
    println(count(n))
}
"""),
    Program("scala", "scala", """object Counter {
  def count(n: Int): Int = if (n > 0) count(n - 1) + 1 else 0
  def main(args: Array[String]): Unit = {
    val n = scala.io.StdIn.readInt()
    var all = List[Array[Long]]()
    require(n != 1)
    while (n == 2) all ::= new Array[Long](100000)
    println(count(n))
  }
}
"""),
    Program("cs", "cs", """using System; using System.Linq; using System.Collections.Generic; using System.Numerics;
class Counter {
    static int Count(int n) => n > 0 ? Count(n - 1) + 1 : 0;
    static void Main() {
        int n = int.Parse(Console.ReadLine());
        var all = new List<long[]>();
        if (n == 1) throw new Exception();
        while (n == 2) all.Add(Enumerable.Repeat(1L, 100000).ToArray());
        Console.WriteLine(new BigInteger(Count(n)));
    }
}
"""),
    Program("hs", "hs", """import qualified Data.Map as Map
count :: Int -> Int
count 0 = 0
count n = count (n - 1) + 1
main = readLn >>= \\n -> print $ case n of
  1 -> error "no"
  2 -> Map.size (Map.fromList (zip [n ..] [n ..]))
  _ -> count n
"""),
    Program("ml", "ml", """let rec count n = if n > 0 then count (n - 1) + 1 else 0
let n = read_int () and all = ref []
let () =
  assert (n <> 1);
  while n = 2 do all := Array.make 100000 n :: !all done;
  print_int (count n)
"""),
    Program("d", "d", """import std.stdio;
int count(int n) { return n ? count(n - 1) + 1 : 0; }
void main() {
    int n;
    double[][] all;
    readf(" %d", &n);
    if (n == 1) throw new Exception("no");
    while (n == 2) all ~= new double[100000];
    writeln(count(n));
}
"""),
    Program("f90", "f90", """program counter
  real, pointer :: block(:)
  read *, n
  if (n == 1) error stop
  do while (n == 2)
    allocate(block(1000000))
    call random_number(block)
  end do
  print *, up(n)
contains
  recursive integer function up(k) result(total)
    total = 0
    if (k > 0) total = up(k - 1) + 1
  end function
end program
"""),
    Program("php", "php", """<?php
function up($n) { return $n ? up($n - 1) + 1 : 0; }
$n = trim(fgets(STDIN));
if ($n == 1 || !ctype_digit($n)) throw new Exception();
while ($n == 2) $all[] = str_repeat("x", 1000000);
echo $undefined, up($n);
"""),
    Program("r", "R", """count <- function(n) if (n > 0) count(n - 1) + 1 else 0
n <- scan("stdin", quiet = TRUE)
stopifnot(n != 1)
all <- list()
while (n == 2) all[[length(all) + 1]] <- runif(1e6)
cat(sprintf("%d", n / 4000 * count(4000)))
"""),
]

PROBLEM = {"settings.json": json.dumps({"Limits": {"TimeLimit": "20s", "MemoryLimit": "128MiB"}}),
           **{f"{name}.{side}": f"{number}\n" for name, number in (("crash", 1), ("hog", 2), ("deep", 100000))
              for side in ("in", "out")}}


@pytest.mark.parametrize("program, cgroups", [
    pytest.param(program, cgroups, id=f"{program.id}-{cgroups}",
                 marks=[pytest.mark.opt_in] * (program.is_large or cgroups == "off"))
    for program in PROGRAMS for cgroups in ("auto", "off")])
def test_program_gets_the_verdicts_that_it_deserves(tmp_path, program, cgroups):
    need(program.id)
    sources = {f"right.{program.extension}": "\ufeff" + program.source.replace("\n", "\r\n"),
               f"bad.{program.extension}": "<?php } nonsense ("}
    right, bad = judge(tmp_path, sources, "--set", f"cgroups={cgroups}", problem=PROBLEM).values()
    assert right["language"] == program.id and right["verdict"] not in ("CE", "JE"), right
    assert verdicts(cases(right)) == {"crash": "RTE", "hog": "MLE", "deep": "AC"}, json.dumps(cases(right))
    assert bad["verdict"] == "CE", bad


def test_own_language_takes_the_place_of_a_later_built_in_one(tmp_path):
    config = configured(tmp_path, "[language pl]\nsuffix = py\nrun = python3 {main}\n"
                                  "[language sh]\nsuffix = py\nrun = python3 {main}\n")
    assert verdicts(judge(tmp_path, {"a.pl": SUM_PY, "b.sh": SUM_PY}, *config)) == {"a.pl": "AC", "b.sh": "AC"}
