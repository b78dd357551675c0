sources += files(
  'agreement.c',
  'backup.c',
  'chain.c',
  'changes.c',
  'check.c',
  'decisions.c',
  'findings.c',
  'recover.c',
)
