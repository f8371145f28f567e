core_sources += files(
  'allocation.c',
  'bounds.c',
  'record.c',
  'record_parse.c',
  'word.c',
  'written.c',
)
