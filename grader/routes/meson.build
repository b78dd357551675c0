sources += files(
  'archives.c',
  'common.c',
  'dispatch.c',
  'ephemeral.c',
  'frontend.c',
  'resources.c',
  'results.c',
  'routes.c',
)
