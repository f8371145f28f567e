# Each name has a file NAME.c that defines NAME_vendor. Detection tries them in this order.
vendors = [
  'nvidia',
  'amd',
  'ascend',
  'cambricon',
  'enflame',
  'hygon',
  'iluvatar',
  'kunlunxin',
  'metax',
  'mthreads',
  'sunrise',
  'thead',
  'tsingmicro',
]

registry_sources = files('cuda_driver_api.c', 'cuda_runtime_api.c', 'hip_api.c', 'layout.c', 'registry.c')
registry_sources += files('ascend_acl_api.c', 'ascend_rt_api.c')
entries = []
foreach vendor : vendors
  registry_sources += files(vendor + '.c')
  entries += 'VENDOR(@0@)'.format(vendor)
endforeach
configure_file(output: 'vendor_list.h', configuration: {'VENDORS': ' '.join(entries)})
