sources += files(
  'atomic.c',
  'blobs.c',
  'checkpointer.c',
  'contest_records.c',
  'db.c',
  'ledger.c',
  'pieces.c',
  'projects.c',
  'records.c',
  'rulings.c',
  'store.c',
)
