sources += files(
  'cache.c',
)
