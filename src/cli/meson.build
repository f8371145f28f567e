jansson = dependency('jansson', required: get_option('cli'))
libelf = dependency('libelf', required: get_option('cli'))
libyaml = dependency('yaml-0.1', required: get_option('cli'))
if not (jansson.found() and libelf.found() and libyaml.found())
  subdir_done()
endif

explanations = custom_target(
  output: 'explanations.inc',
  input: ['../../docs/man/findings.py', '../../docs/findings.md'],
  command: [find_program('python3'), '@INPUT0@', 'c', '@INPUT1@'],
  capture: true,
)

# These read untrusted bytes and nothing else, so that a fuzzer can link them.
envfile_sources = files(
  'envfile/command.c',
  'envfile/compose.c',
  'envfile/dockerfile.c',
  'envfile/envfile.c',
  'envfile/fix.c',
  'envfile/kubernetes.c',
  'envfile/list.c',
  'envfile/names.c',
  'envfile/reader.c',
  'envfile/request.c',
  'envfile/scheduler.c',
  'envfile/shell.c',
  'envfile/shell_builtin.c',
  'envfile/shell_scan.c',
  'envfile/systemd.c',
  'envfile/tree.c',
  'envfile/tree_variables.c',
  'envfile/verdict.c',
  'envfile/word.c',
  'envfile/wrappers.c',
  'envfile/yaml.c',
)
binary_sources = files('binary.c')

cli_sources = files(
  'command.c',
  'doctor/device_order.c',
  'doctor/devices.c',
  'doctor/doctor.c',
  'doctor/file_case.c',
  'doctor/file_report.c',
  'doctor/history.c',
  'doctor/limits.c',
  'doctor/list.c',
  'doctor/nodes.c',
  'doctor/notebook.c',
  'doctor/process.c',
  'doctor/report.c',
  'doctor/result.c',
  'doctor/running.c',
  'elf_file.c',
  'hold/holder.c',
  'hold/inventory.c',
  'hold/job_file.c',
  'hold/queue.c',
  'hold/show.c',
  'hold/take.c',
  'inspect.c',
  'json.c',
  'main.c',
  'output.c',
  'platform.c',
  'ps/descriptors.c',
  'ps/kernel.c',
  'ps/overlap.c',
  'ps/owner.c',
  'ps/ps.c',
  'ps/process_table.c',
  'run/env_format.c',
  'run/expect.c',
  'run/isolate.c',
  'run/namespace.c',
  'run/preload.c',
  'run/prepare.c',
  'run/ranks.c',
  'run/run.c',
  'table.c',
)

# From the executable to the shim, by a relative path if both move with the prefix.
shim_directory = get_option('prefix') / get_option('libdir')
if get_option('wheel')
  shim_directory = '.'
elif not (get_option('bindir').startswith('/') or get_option('libdir').startswith('/'))
  shim_directory = get_option('libdir')
  foreach level : get_option('bindir').split('/')
    shim_directory = '..' / shim_directory
  endforeach
endif

visshim_program = executable(
  'visshim',
  cli_sources,
  envfile_sources,
  binary_sources,
  explanations,
  c_args: '-DVISSHIM_SHIM_DIRECTORY="@0@"'.format(shim_directory),
  dependencies: [api_static_dependency, probe_dependency, jansson, libelf, libyaml],
  install: true,
)

if not get_option('wheel')
  install_data(
    'completion.bash',
    rename: 'visshim.bash',
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endif
