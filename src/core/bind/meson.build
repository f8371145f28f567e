core_sources += files(
  'choice.c',
  'finding_calls.c',
  'rule.c',
)
