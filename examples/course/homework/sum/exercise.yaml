title: Sum
compare: ends-with # so that a program may print a prompt first
