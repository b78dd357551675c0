sources += files(
  'exercise_outputs.c',
  'exercise_tests.c',
  'prepare.c',
  'prepare_run.c',
  'solution_job.c',
)
