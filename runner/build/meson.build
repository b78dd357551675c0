sources += files(
  'command.c',
  'compiler.c',
  'header.c',
  'java.c',
  'language.c',
  'program.c',
)
