sources += files(
  'door.c',
  'events.c',
  'link.c',
  'reading.c',
  'remote.c',
  'visit.c',
  'websocket.c',
  'wire.c',
  'writing.c',
)
