core_sources += files(
  'bypass.c',
  'closest.c',
  'identify.c',
  'launch.c',
  'mask_plan.c',
  'numbering.c',
  'rank.c',
  'relative.c',
  'repair.c',
  'settings.c',
)
