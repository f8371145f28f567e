# Programs that no sanitizer built load these.
shared_library(
  'nodes',
  'nodes.c',
  dependencies: cc.find_library('dl', required: false),
  override_options: 'b_sanitize=none',
)
shared_library(
  'graphics',
  'graphics.c',
  dependencies: cc.find_library('dl', required: false),
  override_options: 'b_sanitize=none',
)
meddler = shared_library('topsrt', 'meddler.c', override_options: 'b_sanitize=none')

shared_module('plugin', 'plugin.c')
executable(
  'api-company',
  'company.c',
  export_dynamic: true,
  dependencies: [api_dependency, loader_dependency, dependency('threads')],
)
executable('api-contract', 'contract.c', dependencies: api_dependency)
executable(
  'api-race',
  'race.c',
  link_with: meddler,
  dependencies: [api_dependency, dependency('threads')],
)
executable(
  'api-frames',
  '../../../docs/examples/frames.c',
  dependencies: [api_dependency, hip_dependency, dependency('threads')],
)
