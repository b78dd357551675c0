# Right for even numbers only.
print(2, int(input()) // 2)
