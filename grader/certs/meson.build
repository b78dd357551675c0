sources += files(
  'authority.c',
  'identity.c',
)
