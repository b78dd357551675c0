sources += files(
  'cache.c',
  'folder.c',
  'seal.c',
)
