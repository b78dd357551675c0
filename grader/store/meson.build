sources += files(
  'atomic.c',
  'blobs.c',
  'db.c',
  'ledger.c',
  'records.c',
  'store.c',
)
