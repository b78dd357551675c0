title: Mean
compare: numbers
tolerance: 0.01
