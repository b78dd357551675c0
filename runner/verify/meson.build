sources += files(
  'check.c',
  'show.c',
  'verify.c',
)
