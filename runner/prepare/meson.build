sources += files(
  'exercise_tests.c',
  'glue.c',
  'inputs.c',
  'outputs.c',
  'own_program.c',
  'prepare.c',
  'prepare_run.c',
  'solution_job.c',
)
