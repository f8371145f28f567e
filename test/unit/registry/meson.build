test(
  'registry',
  executable(
    'test-registry',
    'entries.c',
    'evidence.c',
    'manual.c',
    dependencies: [core_dependency, dependency('criterion')],
  ),
  env: {'VENDORS_PAGE': meson.project_source_root() / 'docs/vendors.md'},
)
