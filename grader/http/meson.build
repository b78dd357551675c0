sources += files(
  'asked.c',
  'body.c',
  'client.c',
  'connection.c',
  'exchange.c',
  'listener.c',
  'peers.c',
  'reply.c',
  'request.c',
  'routing.c',
  'server.c',
  'watcher.c',
)
