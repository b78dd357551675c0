sources += files(
  'exercise_tests.c',
  'glue.c',
  'inputs.c',
  'outputs.c',
  'prepare.c',
  'prepare_run.c',
  'solution_job.c',
)
