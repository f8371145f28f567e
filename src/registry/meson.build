# Each name has a file NAME.c that defines NAME_vendor.
vendors = [
  'amd',
]

registry_sources = files('cuda_driver_api.c', 'cuda_runtime_api.c', 'hip_api.c', 'registry.c')
entries = []
foreach vendor : vendors
  registry_sources += files(vendor + '.c')
  entries += 'VENDOR(@0@)'.format(vendor)
endforeach
configure_file(output: 'vendor_list.h', configuration: {'VENDORS': ' '.join(entries)})
