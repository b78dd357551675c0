sources += files(
  'channel.c',
  'child.c',
  'embedded.c',
  'inputs.c',
  'mount.c',
  'parts.c',
  'url.c',
  'worker.c',
)
