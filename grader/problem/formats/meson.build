sources += files(
  'formats.c',
  'icpc.c',
  'icpc_data.c',
  'icpc_score.c',
  'omegaup.c',
  'testplan.c',
  'validator_files.c',
)
