sources += files(
  'agreement.c',
  'backup.c',
  'chain.c',
  'changes.c',
  'check.c',
  'findings.c',
  'recover.c',
)
