sources += files(
  'authority.c',
  'identity.c',
  'mutual_tls.c',
)
