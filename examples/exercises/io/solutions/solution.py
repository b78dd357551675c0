import sys

pass_mark = float(input("Pass mark: "))
with open(sys.argv[1]) as lines:
    marks = [(name, float(mark)) for name, mark in map(str.split, lines)]

print(f"Mean: {sum(mark for _, mark in marks) / len(marks):.2f}")
with open("passed.txt", "w") as passed:
    for name, mark in marks:
        if mark >= pass_mark:
            print(name, file=passed)
