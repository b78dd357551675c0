sources += files(
  'archives.c',
  'dispatch.c',
  'ephemeral.c',
  'frontend.c',
  'results.c',
  'routes.c',
)
