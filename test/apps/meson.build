# Not required, so that the tests which need no HIP still build for other machines.
hip_library = cc.find_library('amdhip64', required: false, disabler: true)
hip_dependency = declare_dependency(
  dependencies: hip_library,
  compile_args: '-D__HIP_PLATFORM_AMD__',
  include_directories: sim_includes,
)

executable(
  'hip-job',
  'hip_job.c',
  'hip_steps.c',
  'places.c',
  dependencies: [hip_dependency, dependency('threads'), dependency('openmp')],
)
