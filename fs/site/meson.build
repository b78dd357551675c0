sources += files(
  'assets.c',
  'follow.c',
  'greeting.c',
  'markdown.c',
  'packed.c',
  'session.c',
  'site.c',
  'statement.c',
)

sources += custom_target(
  output: 'pages.c', build_always_stale: true,
  command: [embed_folder, 'PAGE_FILES', meson.current_source_dir() / 'pages', '1', '@OUTPUT@'])
