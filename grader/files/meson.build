sources += files(
  'fileset.c',
  'gather.c',
  'litter.c',
  'tidy.c',
)
