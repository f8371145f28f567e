core_sources += files(
  'check.c',
  'check_bounds.c',
  'check_grammar.c',
  'check_selector.c',
  'check_shortfall.c',
  'check_variables.c',
  'check_wrong_variable.c',
  'container.c',
  'finding.c',
  'meant.c',
  'typo.c',
)
