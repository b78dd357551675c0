title: Who passed?
points: 10
compare: numbers # or token, exact, caseless, ends-with, regex
tolerance: 0.01
weights:
  hidden.none-pass: 2
