sources += files(
  'constants.c',
  'inline.c',
  'manifest.c',
  'manifest_read.c',
  'package.c',
  'package_files.c',
  'package_notes.c',
  'problem.c',
  'snapshot.c',
  'solutions.c',
  'stage.c',
  'strays.c',
  'unpack.c',
  'validator.c',
  'zip.c',
)
subdir('formats')
