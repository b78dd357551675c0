sources += files(
  'roster.c',
)
