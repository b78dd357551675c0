# Keeps only 31 bits, as a C int would.
print(2 * int(input()) % 2**31)
