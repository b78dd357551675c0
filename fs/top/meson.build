sources += files(
  'feed.c',
  'frame.c',
  'screen.c',
  'summary.c',
  'top.c',
)
