# Before glibc 2.34 the loader's functions are in a library of their own.
loader_dependency = cc.find_library('dl', required: false)

probe_library = static_library(
  'visshim-probe',
  'assumed.c',
  'detect.c',
  'file.c',
  'gpus.c',
  'handle.c',
  'library_file.c',
  'locate.c',
  'prediction.c',
  'probe.c',
  dependencies: [core_dependency, loader_dependency],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
probe_dependency = declare_dependency(
  link_with: probe_library,
  dependencies: [core_dependency, loader_dependency],
)
