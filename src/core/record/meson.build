core_sources += files(
  'allocation.c',
  'job_masks.c',
  'placeholder.c',
  'record.c',
  'record_parse.c',
  'written.c',
)
