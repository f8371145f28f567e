# Everything here needs libc alone and nothing but the toy and its machine, because the tests also
# build this folder by itself: for other glibcs, for aarch64 and with ThreadSanitizer.

# How a file is linked is what these programs test, and a sanitizer would change that.
loader_options = ['b_sanitize=none', 'b_lundef=false']
loader_libc = [dependency('threads'), cc.find_library('dl')]

toy_folder = '../../fakes/toy'
toy_map = meson.current_source_dir() / toy_folder / 'runtime.map'
toy_runtime = files(toy_folder / 'runtime.c', toy_folder / '../machine/machine.c')
toy_sources = [files(toy_folder / 'echo.c'), toy_runtime]
toy_objects = static_library(
  'toy-objects',
  toy_sources,
  override_options: loader_options,
  pic: true,
)

toy_variants = {
  'amdhip64': [],
  'toy-sysv-hash': ['-Wl,--hash-style=sysv'],
  'toy-bind-now': ['-Wl,-z,now,-z,relro'],
  'toy-symbolic': ['-Wl,-Bsymbolic'],
  'toy-one-segment': ['-Wl,-z,noseparate-code'],
  'toy-high-address': ['-Wl,-Ttext-segment=0xffffffffff700000'],
  'toy-no-start-files': ['-nostartfiles'],
  'toy-own-init': ['-Wl,-init,toy_nothing', '-Wl,--no-as-needed', '-lm'],
}
foreach linker : ['gold', 'lld']
  if cc.has_multi_link_arguments('-fuse-ld=' + linker, '-Wl,--allow-shlib-undefined')
    toy_variants += {'toy-' + linker: ['-fuse-ld=' + linker]}
  endif
endforeach

toys = {}
foreach name, link_arguments : toy_variants
  toys += {
    name: shared_library(
      name,
      link_whole: toy_objects,
      link_args: link_arguments + ['-Wl,--version-script=' + toy_map, '-Wl,-soname,libamdhip64.so'],
      link_depends: toy_map,
      dependencies: loader_libc,
      override_options: loader_options,
    ),
  }
endforeach
toy = toys['amdhip64']

# Another version of the runtime, which can be loaded beside the first.
shared_library(
  'toy-second',
  toy_sources,
  c_args: '-DTOY_WITHOUT_TLS',
  link_args: '-Wl,--version-script=' + toy_map,
  link_depends: toy_map,
  dependencies: loader_libc,
  override_options: loader_options,
)

foreach name : ['impostor', 'tracer', 'dlsym_hook']
  shared_module(
    name,
    toy_folder / name + '.c',
    dependencies: loader_libc,
    override_options: loader_options,
  )
endforeach

scenario_library = static_library(
  'scenario',
  'programs/scenario.c',
  gnu_symbol_visibility: 'hidden',
  override_options: loader_options,
  pic: true,
)
scenario_settings = {
  'dependencies': [loader_libc, declare_dependency(link_with: scenario_library)],
  'override_options': loader_options,
}

linked_sources = ['programs/linked_main.c', 'programs/linked.c']
foreach name, flags : {
  'lazy': {'link_args': '-Wl,-z,lazy'},
  'bind-now': {'link_args': '-Wl,-z,now,-z,relro'},
  'no-plt': {'c_args': '-fno-plt'},
  'data': {'c_args': '-DTAKES_ADDRESSES', 'pie': true},
  'no-pie': {'c_args': ['-DTAKES_ADDRESSES', '-fno-pie'], 'link_args': '-no-pie'},
  'profiled': {'c_args': '-pg', 'link_args': ['-pg', '-no-pie']},
}
  executable('linked-' + name, linked_sources, link_with: toy, kwargs: scenario_settings + flags)
endforeach

plugin = shared_library('plugin', 'programs/linked.c', link_with: toy, kwargs: scenario_settings)
shared_library(
  'plugin-data',
  'programs/linked.c',
  c_args: '-DTAKES_ADDRESSES',
  link_with: toy,
  kwargs: scenario_settings,
)
shared_library(
  'plugin-wrapping',
  'programs/linked.c',
  toy_folder / 'tracer.c',
  link_with: toy,
  kwargs: scenario_settings,
)
shared_module('forwarder', 'programs/forwarder.c', kwargs: scenario_settings)
prober = shared_library(
  'prober',
  'programs/prober.c',
  link_args: '-nostartfiles',
  build_rpath: '$ORIGIN',
  kwargs: scenario_settings,
)
early_thread = shared_library('early-thread', 'programs/early_thread.c', kwargs: scenario_settings)

foreach name, settings : {
  'linked-indirectly': {'sources': 'programs/linked_main.c', 'link_with': plugin},
  'early-thread': {'sources': 'programs/linked_main.c', 'link_with': early_thread},
  'host': {'sources': 'programs/host.c', 'build_rpath': '$ORIGIN'},
  # Its own __gmon_start__ is exported as soon as it links any library but libc.
  'host-profiled': {
    'sources': 'programs/host.c',
    'c_args': '-pg',
    'link_args': ['-pg', '-no-pie'],
    'export_dynamic': true,
  },
  'linked-statically': {'sources': [linked_sources, toy_runtime]},
  # The lazy resolver of an old glibc loses wide vectors by itself.
  'arguments': {'sources': 'programs/arguments.c', 'link_with': toy, 'link_args': '-Wl,-z,now'},
  'host-habits': {'sources': 'programs/host_habits.c'},
  'host-with-prober': {
    'sources': 'programs/host_habits.c',
    'link_with': prober,
    'link_args': '-Wl,--no-as-needed',
  },
  'canary': {'sources': 'programs/canary.c', 'export_dynamic': true},
  'observer': {'sources': 'programs/observer.c'},
  'stress': {'sources': 'programs/stress.c'},
  'faults': {'sources': 'programs/faults.c'},
}
  executable(name, kwargs: scenario_settings + settings)
endforeach
