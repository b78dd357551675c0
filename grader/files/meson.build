sources += files(
  'fileset.c',
  'gather.c',
  'litter.c',
  'naming.c',
  'notebook.c',
  'survey.c',
  'tidy.c',
)
