# Joins two strings instead of adding two numbers.
a, b = input().split()
print(a + b)
