sources += files(
  'contest_package.c',
  'contest_passwords.c',
  'daemon.c',
  'embedded_runners.c',
  'installer.c',
  'remote.c',
  'service.c',
  'site_listener.c',
)
