sources += files(
  'backlog.c', 'bridge.c', 'broadcaster.c', 'config.c', 'delivery.c', 'dsn.c', 'file_batch.c', 'folders.c', 'gitserver.c',
  'intake.c', 'load.c', 'loader.c', 'site.c', 'sql.c', 'tables.c', 'versions.c', 'writer.c',
)
