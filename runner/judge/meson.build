sources += files(
  'artifacts.c',
  'capture.c',
  'checker.c',
  'judge.c',
  'outputs.c',
  'pool.c',
)
