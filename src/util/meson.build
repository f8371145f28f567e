util_sources = files(
  'arena.c',
  'environment.c',
  'kernel.c',
  'log.c',
  'text.c',
)
