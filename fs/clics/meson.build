sources += files(
  'access.c',
  'api.c',
  'feed.c',
  'objects.c',
  'reply.c',
  'submit.c',
)
