sources += files(
  'channel.c',
  'child.c',
  'embedded.c',
  'features.c',
  'inputs.c',
  'mount.c',
  'parts.c',
  'url.c',
  'worker.c',
)
