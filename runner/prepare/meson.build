sources += files(
  'answers.c',
  'exercise_tests.c',
  'glue.c',
  'inputs.c',
  'outputs.c',
  'own_program.c',
  'prepare.c',
  'prepare_run.c',
  'prompts.c',
  'reference.c',
  'solution_job.c',
)
