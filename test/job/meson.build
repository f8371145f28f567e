# Not required, so that the tests which need no HIP still build for other machines.
hip_library = cc.find_library('amdhip64', required: false, disabler: true)
hip_dependency = declare_dependency(
  dependencies: hip_library,
  compile_args: '-D__HIP_PLATFORM_AMD__',
  include_directories: sim_includes,
)

c10_library = shared_library('c10_cuda', 'c10.c')

# The interpreter. A program adds its runtime_steps.
job_dependency = declare_dependency(
  sources: files('job.c', 'places.c'),
  compile_args: '-DC10_LIBRARY="@0@"'.format(c10_library.full_path()),
  include_directories: '.',
  dependencies: [
    dependency('threads'),
    dependency('openmp'),
    cc.find_library('dl', required: false),
  ],
)

executable('hip-job', 'hip_job.c', dependencies: [hip_dependency, job_dependency])

executable('standin-job', 'standin_job.c', dependencies: job_dependency)

shared_library('broken-hip', 'broken_hip.c', dependencies: hip_dependency)

level_zero = cc.find_library('ze_loader', required: false, disabler: true)
executable('ze-job', 'ze_job.c', dependencies: level_zero)
executable('cl-job', 'cl_job.c', dependencies: cc.find_library('dl', required: false))

subdir('cuda')
