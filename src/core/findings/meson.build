core_sources += files(
  'check.c',
  'check_bounds.c',
  'check_selector.c',
  'check_shortfall.c',
  'check_variables.c',
  'check_wrong_variable.c',
  'finding.c',
  'meant.c',
  'typo.c',
)
