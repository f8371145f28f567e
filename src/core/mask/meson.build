core_sources += files(
  'layers.c',
  'mask.c',
  'mask_parse.c',
)
