sources += files(
  'prepare.c',
  'prepare_run.c',
)
