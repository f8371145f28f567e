util_sources = files(
  'arena.c',
  'environment.c',
  'log.c',
  'machine.c',
  'text.c',
)
