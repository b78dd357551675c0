sources += files(
  'copier.c',
  'litestream.c',
  'log_guard.c',
  'owner.c',
  'packed_problems.c',
  'replica.c',
)
