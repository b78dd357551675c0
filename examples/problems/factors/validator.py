"""Scores the output on stdin: 1 for two proper factors of n, and 0.2 if one of them is 1."""
import sys

with open("data.in") as case:
    n = int(case.read())
try:
    a, b = map(int, sys.stdin.buffer.read().split())
except ValueError:
    a = b = 0

if a < 1 or a * b != n:
    print(f"Expected two positive integers whose product is {n}.", file=sys.stderr)
    print(0)
elif min(a, b) == 1:
    print("One of the factors is 1.", file=sys.stderr)
    print(0.2)
else:
    print(1)
