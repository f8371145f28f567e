# The probes as the bundle has them, but on the stand-in cudart, to test the check itself.
foreach linkage, cudart : {'shared': standin_cudart, 'static': standin_cudart_static}
  executable(
    'probe-cuda-' + linkage,
    ['cuda.c', 'probe.c'],
    link_with: cudart,
    dependencies: cuda_standin_dependencies,
    override_options: cuda_standin_options,
  )
endforeach

executable(
  'probe-hip',
  ['hip.c', 'probe.c'],
  dependencies: cuda_standin_dependencies,
  override_options: cuda_standin_options,
)
