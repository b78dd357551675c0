sources += files(
  'door.c',
  'events.c',
  'link.c',
  'reading.c',
  'remote.c',
  'websocket.c',
  'wire.c',
  'writing.c',
)
