util_sources = files(
  'arena.c',
  'environment.c',
  'machine.c',
  'text.c',
)
