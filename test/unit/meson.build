criterion_dependency = dependency('criterion')

test(
  'core',
  executable(
    'test-core',
    'process.c',
    'support.c',
    'test_allocation.c',
    'test_arena.c',
    'test_binding.c',
    'test_choice.c',
    'test_closest.c',
    'test_signature.c',
    'test_environment.c',
    'test_finding.c',
    'test_finding_calls.c',
    'test_launch.c',
    'test_mask.c',
    'test_mask_algebra.c',
    'test_mask_tiles.c',
    'test_numbering.c',
    'test_properties.c',
    'test_record.c',
    'test_repair.c',
    'test_settings.c',
    'test_mask_plan.c',
    'test_text.c',
    'test_vendor.c',
    'test_written.c',
    dependencies: [core_dependency, criterion_dependency],
  ),
  timeout: 120,
)

test(
  'translate',
  executable(
    'test-translate',
    'test_translate.c',
    translate_sources,
    dependencies: [core_dependency, criterion_dependency],
  ),
)

subdir('registry')
if is_variable('visshim_program')
  subdir('envfile')
endif
