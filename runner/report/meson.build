sources += files(
  'brief.c',
  'page.c',
  'sheet.c',
  'table.c',
)
