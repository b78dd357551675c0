sources += files(
  'lead_in.c',
  'number.c',
  'reader.c',
  'rules.c',
  'scan.c',
  'scan_avx2.c',
  'scan_sse2.c',
  'scanners.c',
  'shortcut.c',
  'texts.c',
  'token.c',
  'validate.c',
)
