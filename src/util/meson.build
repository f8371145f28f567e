util_sources = files(
  'arena.c',
  'environment.c',
  'kernel.c',
  'keywords.c',
  'log.c',
  'text.c',
)
