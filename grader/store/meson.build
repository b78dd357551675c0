sources += files(
  'atomic.c',
  'db.c',
  'ledger.c',
  'records.c',
  'store.c',
)
