sources += files(
  'door.c',
  'errand.c',
  'events.c',
  'link.c',
  'media.c',
  'reading.c',
  'remote.c',
  'visit.c',
  'websocket.c',
  'wire.c',
  'writing.c',
)
