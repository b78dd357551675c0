sources += files(
  'exercise_outputs.c',
  'prepare.c',
  'prepare_run.c',
  'solution_job.c',
)
