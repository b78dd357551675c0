sources += files(
  'excerpt.c',
  'fraction.c',
  'outcome.c',
  'report.c',
  'result.c',
  'schema.c',
  'tally.c',
  'verdict.c',
)
