core_sources += files(
  'binding.c',
  'choice.c',
)
