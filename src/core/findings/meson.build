core_sources += files(
  'advice.c',
  'check.c',
  'check_bounds.c',
  'check_device_order.c',
  'check_grammar.c',
  'check_selector.c',
  'check_shortfall.c',
  'check_variables.c',
  'check_wrong_variable.c',
  'finding.c',
  'finding_calls.c',
  'slip.c',
)
