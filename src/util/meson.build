util_sources = files(
  'arena.c',
  'environment.c',
  'kernel.c',
  'line_search.c',
  'log.c',
  'log_file.c',
  'machine.c',
  'text.c',
)
