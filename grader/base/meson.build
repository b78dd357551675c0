sources += files(
  'archive.c',
  'csv.c',
  'digest.c',
  'error.c',
  'file.c',
  'gzip.c',
  'hasher.c',
  'json.c',
  'log.c',
  'normalise.c',
  'settings.c',
  'share.c',
  'spool.c',
  'text.c',
  'units.c',
  'xml.c',
  'yaml.c',
  'zip.c',
)

embed_folder = find_program('embed-folder')
