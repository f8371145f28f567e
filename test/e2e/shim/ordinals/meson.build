executable(
  'registry-dump',
  'registry_dump.c',
  translate_sources,
  dependencies: [core_dependency, dependency('jansson')],
)

# Its probes look up what the installed header lacks, and call the deprecated context functions.
executable(
  'hip-ordinals',
  'hip_ordinals.c',
  'hip_probe_devices.c',
  'hip_probe_memory.c',
  c_args: '-Wno-deprecated-declarations',
  dependencies: [hip_dependency, dependency('dl')],
)
