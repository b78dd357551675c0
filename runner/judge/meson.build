sources += files(
  'artifacts.c',
  'capture.c',
  'checker.c',
  'conventions.c',
  'judge.c',
  'outputs.c',
  'pool.c',
  'trial.c',
)
