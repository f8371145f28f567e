core_sources += files(
  'allocation.c',
  'record.c',
  'record_parse.c',
  'word.c',
  'written.c',
)
