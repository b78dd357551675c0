sources += files(
  'artifacts.c',
  'capture.c',
  'cases.c',
  'checker.c',
  'conventions.c',
  'exercise_case.c',
  'job.c',
  'judge.c',
  'outputs.c',
  'pool.c',
  'submission.c',
  'trial.c',
)
