test(
  'envfile',
  executable(
    'test-envfile',
    'reading.c',
    'test_limits.c',
    'test_lines.c',
    'test_shell.c',
    'test_trees.c',
    envfile_sources,
    dependencies: [core_dependency, criterion_dependency, libyaml],
  ),
  timeout: 120,
)
