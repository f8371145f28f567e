# Each name has a file vendors/NAME.c that defines NAME_vendor. Detection tries them in this order.
vendors = [
  'nvidia',
  'amd',
  'ascend',
  'cambricon',
  'enflame',
  'hygon',
  'iluvatar',
  'intel',
  'kunlunxin',
  'metax',
  'mthreads',
  'sunrise',
  'thead',
  'tsingmicro',
]

registry_sources = files(
  'apis/ascend_acl.c',
  'apis/ascend_rt.c',
  'apis/cuda_driver.c',
  'apis/cuda_runtime.c',
  'apis/hip.c',
  'interface_function.c',
  'layout.c',
  'query.c',
  'registry.c',
  'signature.c',
  'vendor.c',
)
entries = []
foreach vendor : vendors
  registry_sources += files('vendors' / vendor + '.c')
  entries += 'VENDOR(@0@)'.format(vendor)
endforeach
configure_file(
  output: 'vendor_list.h',
  configuration: {'VENDORS': ' '.join(entries), 'VENDOR_NAMES': '"@0@"'.format('|'.join(vendors))},
)
