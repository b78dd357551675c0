title: Counting words
points: 10
main: words.py # the module that the tests import
weights:
  hidden: 2
