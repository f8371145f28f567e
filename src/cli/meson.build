jansson = dependency('jansson', required: get_option('cli'))
libelf = dependency('libelf', required: get_option('cli'))
if not (jansson.found() and libelf.found()) or core_sources.length() < 5
  subdir_done()
endif

cli_sources = files(
  'command.c',
  'json.c',
  'main.c',
  'output.c',
)

visshim_program = executable(
  'visshim',
  cli_sources,
  dependencies: [core_dependency, get_variable('probe_dependency', []), jansson, libelf],
  install: true,
)
