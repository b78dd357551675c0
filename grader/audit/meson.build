sources += files(
  'agreement.c',
  'backup.c',
  'chain.c',
  'changes.c',
  'check.c',
  'decisions.c',
  'findings.c',
  'new_state.c',
  'recover.c',
  'restore.c',
)
