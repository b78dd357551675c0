sources += files(
  'digest.c',
  'error.c',
  'file.c',
  'gzip.c',
  'json.c',
  'log.c',
  'normalise.c',
  'settings.c',
  'spool.c',
  'text.c',
  'units.c',
  'yaml.c',
)
