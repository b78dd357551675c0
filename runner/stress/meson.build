sources += files(
  'bench.c',
  'save.c',
  'search.c',
  'stress.c',
)
