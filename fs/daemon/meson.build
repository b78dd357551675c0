sources += files(
  'daemon.c',
  'embedded_runners.c',
  'installer.c',
  'remote.c',
  'service.c',
)
