# libFuzzer comes with clang alone, so nothing here is built by default. See test_fuzz.py.
sanitizers = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']

fuzzed_core = static_library(
  'fuzzed-core',
  'fuzz.c',
  util_sources,
  registry_sources,
  core_sources,
  c_args: sanitizers,
  include_directories: source_includes,
  build_by_default: false,
)

fuzzed = {
  'mask': [],
  'settings': [],
  'published': [],
  'records': files('mutator.c'),
  'process': files('mutator.c'),
  'object': files('../../src/elf/object.c'),
}
libraries = {}
if is_variable('visshim_program')
  libraries = {'envfile': libyaml, 'binary': libelf}
  fuzzed += {'envfile': envfile_sources, 'binary': binary_sources}
endif

fuzzers = []
foreach name, sources : fuzzed
  fuzzers += executable(
    'fuzz-' + name,
    name + '.c',
    sources,
    c_args: sanitizers,
    link_args: sanitizers,
    link_with: fuzzed_core,
    include_directories: source_includes,
    dependencies: libraries.get(name, []),
    build_by_default: false,
  )
endforeach

specimen_options = {
  'link_args': ['-s', '-Wl,-z,noseparate-code,-z,norelro,-rpath,/opt/rocm/lib'],
  'build_by_default': false,
}
alias_target(
  'fuzzers',
  fuzzers,
  executable('specimen', 'specimen.c', kwargs: specimen_options),
  shared_library('specimen', 'specimen.c', kwargs: specimen_options),
)
