# A sanitizer would be most of what these measure.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

bench_libc = [dependency('threads'), cc.find_library('dl')]
bench_span = static_library('span', 'span.c')
bench_runtime = shared_library(
  'bench-runtime',
  'runtime.c',
  '../../test/fakes/toy/runtime.c',
  machine_source,
  dependencies: bench_libc,
)
bench_toy = declare_dependency(link_with: bench_runtime)

bench_targets = [
  shared_module('empty', 'empty.c'),
  shared_module('callback', 'callback.c'),
  shared_module('wrapper', 'wrapper.c', dependencies: bench_libc),
  executable('idle', 'idle.c'),
  executable(
    'idle-linked',
    'idle.c',
    link_args: ['-Wl,--no-as-needed', '-lstdc++', '-lelf', '-ljansson'],
  ),
  executable('calls', 'calls.c', link_with: bench_span, dependencies: [bench_toy, bench_libc]),
  executable('crowd', 'crowd.c', link_with: bench_span, dependencies: [bench_toy, bench_libc]),
  executable('setenv', 'setenv.c', link_with: bench_span, dependencies: bench_toy),
  executable(
    'loads',
    'loads.c',
    link_with: bench_span,
    dependencies: bench_libc,
    export_dynamic: true,
  ),
  executable(
    'state-bind',
    'state_bind.c',
    link_with: bench_span,
    dependencies: [api_dependency, hip_dependency],
  ),
]

foreach name, settings : {
  'hip': {'dependencies': hip_dependency},
  'toy': {'dependencies': bench_toy},
  'unrelated': {'dependencies': bench_toy, 'c_args': ['-DRELOCATIONS=50000', '-DRELOCATED_TO=free']},
  'related': {'dependencies': bench_toy, 'c_args': ['-DRELOCATIONS=50000', '-DRELOCATED_TO=hipFree']},
}
  bench_targets += shared_module(
    'timer-' + name,
    'hook_timer.c',
    link_args: ['-nostartfiles', '-Wl,-z,initfirst', '-Wl,-init=call_back'],
    kwargs: settings,
  )
endforeach

alias_target('bench', bench_targets, shim_library, sim_library, get_variable('visshim_program', []))
