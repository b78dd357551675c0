sources += files(
  'batch.c',
  'event.c',
  'exact.c',
  'export.c',
  'grading.c',
  'lines.c',
  'part.c',
  'record.c',
  'run.c',
  'shard.c',
  'work.c',
)
