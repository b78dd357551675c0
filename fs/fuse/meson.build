sources += files(
  'blocking.c',
  'callers.c',
  'door.c',
  'files.c',
  'folders.c',
  'inodes.c',
  'mountpoint.c',
  'notifier.c',
  'paths.c',
  'request.c',
  'session.c',
)
