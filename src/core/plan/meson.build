core_sources += files(
  'bypass.c',
  'closest.c',
  'cpus.c',
  'identify.c',
  'launch.c',
  'launcher.c',
  'mask_plan.c',
  'numbering.c',
  'rank.c',
  'relative.c',
  'repair.c',
  'settings.c',
)
