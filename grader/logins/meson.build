sources += files(
  'attempts.c',
  'logins.c',
)
