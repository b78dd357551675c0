import sys

pass_mark = float(input("Pass mark: "))
with open(sys.argv[1]) as lines:
    for line in lines:
        name, mark = line.split()
        # Go on from here.
