sources += files(
  'check.c',
  'choice.c',
  'inputs.c',
  'rounds.c',
  'show.c',
  'timing.c',
  'verify.c',
)
