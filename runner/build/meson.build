sources += custom_target(
  input: 'texts.S', output: 'texts.o',
  depend_files: files('languages.conf', 'support/go_library.sh', 'support/old_c.h',
                      'support/build.sh', 'support/project_imports.py',
                      'support/check_syntax.py', 'support/java_archive.sh', 'support/warm_start.py',
                      'support/dmoj_checker.py', 'support/prelink.sh',
                      'support/node.d.ts', 'support/pthread.h', 'support/sitecustomize.py'),
  command: [cc.cmd_array(), '-c', '-Wa,-I' + meson.current_source_dir(), '@INPUT@', '-o', '@OUTPUT@'])

sources += files(
  'command.c',
  'compiler.c',
  'dialect.c',
  'header.c',
  'includes.c',
  'java.c',
  'language.c',
  'language_keys.c',
  'library.c',
  'program.c',
  'project.c',
  'sketch.c',
  'sketch_entry.c',
  'sketch_finish.c',
  'sketch_layout.c',
  'source_text.c',
  'support.c',
  'toolchain.c',
)
