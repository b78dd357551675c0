# Takes the last of the longest words.
print(sorted(input().split(), key=len)[-1])
