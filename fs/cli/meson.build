command_sources = files(
  'backup.c',
  'batch.c',
  'certs.c',
  'changes.c',
  'cli.c',
  'compare.c',
  'doctor.c',
  'embedded.c',
  'fsck.c',
  'judge.c',
  'main.c',
  'mark.c',
  'mount.c',
  'new.c',
  'progress.c',
  'recover.c',
  'runner.c',
  'serve.c',
  'submit.c',
  'top.c',
  'unmount.c',
  'verify.c',
)

command_sources += custom_target(
  output: 'examples.c', build_always_stale: true,
  command: [embed_folder, 'EXAMPLE_FILES', meson.project_source_root() / 'examples/exercises', '2', '@OUTPUT@'])
