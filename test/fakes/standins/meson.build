# Stand-ins for the runtimes of every vendor but NVIDIA and AMD. __init__.py tells how to use them.

standin_threads = dependency('threads')
standin_devices = static_library('standin-devices', 'devices.c', machine_source, pic: true)

# Each row is a stand-in, a soname, a source and its definitions. A library needs the one before it
# in the same stand-in.
standin_libraries = [
  ['ascend', 'libmmpa.so', 'driver.c', ['READ_VARIABLE=mmSysGetEnv']],
  ['ascend', 'libruntime_v100.so', 'ascend_chip.c', []],
  ['ascend', 'libruntime.so', 'ascend_rt.c', ['OPENS_CHIP']],
  ['ascend', 'libacl_rt_impl.so', 'ascend_acl.c', ['IMPLEMENTS']],
  ['ascend', 'libacl_rt.so', 'ascend_acl.c', ['FORWARDS']],

  ['ascend_old', 'libmmpa.so', 'driver.c', ['READ_VARIABLE=mmSysGetEnv']],
  ['ascend_old', 'libruntime.so', 'ascend_rt.c', []],
  ['ascend_old', 'libascendcl.so', 'ascend_acl.c', []],

  ['cambricon', 'libcndrv.so', 'driver.c', ['READ_VARIABLE=cnGetEnv', 'INIT=cnInit']],
  ['cambricon', 'libcnrt.so', 'cuda_like.c', [
    'PREFIX=cnrt', 'POOLS', 'READ_VARIABLE=cnGetEnv', 'ERROR_TEXT=GetErrorStr',
    'CODES=.invalid_device=100005,.no_device=100004,.broken=999991',
    'TRAITS=.model="Cambricon stand-in",.trims_blanks=true,'
    + '.variables={"CN_VISIBLE_DEVICES","MLU_VISIBLE_DEVICES"}',
  ]],

  ['enflame', 'libtopsrt.so.1', 'cuda_like.c', [
    'PREFIX=tops', 'HIP_LIKE',
    'TRAITS=.model="Enflame stand-in",.variables={"TOPS_VISIBLE_DEVICES"}',
  ]],

  ['enflame_bare', 'libtopsrt.so.1', 'cuda_like.c', [
    'PREFIX=tops', 'BARE', 'TRAITS=.variables={"TOPS_VISIBLE_DEVICES"}',
  ]],

  ['hygon', 'libgalaxyhip.so.5', 'cuda_like.c', [
    'PREFIX=hip', 'HIP_LIKE', 'TRAITS=.model="Hygon stand-in",.variables={"HIP_VISIBLE_DEVICES"}',
  ]],
  ['hygon', 'libcudart.so.12', 'bridge.c', ['UPPER=cuda', 'LOWER=hip']],

  ['iluvatar', 'libcudart.so.10.2', 'cuda_like.c', [
    'PREFIX=cuda', 'TRAITS=.model="Iluvatar stand-in",.variables={"CUDA_VISIBLE_DEVICES"}',
  ]],

  ['iluvatar_thunk', 'libixthunk.so', 'driver.c', ['READ_VARIABLE=ixGetEnv']],
  ['iluvatar_thunk', 'libcudart.so.10.2', 'cuda_like.c', [
    'PREFIX=cuda', 'READ_VARIABLE=ixGetEnv',
    'TRAITS=.model="Iluvatar stand-in",.variables={"CUDA_VISIBLE_DEVICES"}',
  ]],

  ['kunlunxin', 'libxpurt.so.2', 'kunlunxin.c', []],
  ['kunlunxin', 'libcudart.so.12', 'kunlunxin_cuda.c', []],

  ['metax', 'libmcruntime.so', 'cuda_like.c', [
    'PREFIX=mc', 'HIP_LIKE',
    'TRAITS=.model="MetaX stand-in",.knows_sockets=true,.variables={"MACA_VISIBLE_DEVICES"}',
  ]],
  ['metax', 'libruntime_cu.so', 'bridge.c', ['UPPER=wcuda', 'LOWER=mc']],
  ['metax', 'libsymbol_cu.so', 'bridge.c', ['UPPER=cuda', 'LOWER=wcuda']],

  ['mthreads', 'libmusa.so.1', 'driver.c', ['READ_VARIABLE=muGetEnv', 'INIT=muInit']],
  ['mthreads', 'libmusart.so.4', 'cuda_like.c', [
    'PREFIX=musa', 'READ_VARIABLE=muGetEnv',
    'TRAITS=.model="Moore Threads stand-in",.variables={"MUSA_VISIBLE_DEVICES"}',
  ]],

  ['sunrise', 'libtang.so', 'driver.c', ['READ_VARIABLE=taGetEnv', 'INIT=taInit']],
  ['sunrise', 'libtangrt_shared.so', 'cuda_like.c', [
    'PREFIX=tang', 'READ_VARIABLE=taGetEnv',
    'TRAITS=.model="Sunrise stand-in",.variables={"TANG_VISIBLE_DEVICES"}',
  ]],

  ['thead', 'libhggc.so', 'driver.c', ['READ_VARIABLE=hgGetEnv', 'INIT=hgInit']],
  ['thead', 'libhggcrt.13.0.so', 'cuda_like.c', [
    'PREFIX=hggc', 'ADVISES_BY_LOCATION', 'READ_VARIABLE=hgGetEnv',
    'TRAITS=.model="T-Head stand-in",.variables={"CUDA_VISIBLE_DEVICES"}',
  ]],
  ['thead', 'libcudart.so.12', 'bridge.c', ['UPPER=cuda', 'LOWER=hggc']],

  ['tsingmicro', 'libhpgr.so', 'tsingmicro.c', []],
]

standin_below = {}
foreach row : standin_libraries
  standin_definitions = []
  foreach definition : row[3]
    standin_definitions += '-D' + definition
  endforeach
  # Several have one soname, so the files get other names, and __init__.py puts them in place.
  standin_library = shared_library(
    row[0] + '-' + row[1],
    row[2],
    name_prefix: '',
    c_args: standin_definitions,
    link_args: ['-Wl,-soname,' + row[1]] + (row[0].startswith('ascend') ? ['-Wl,-Bsymbolic'] : []),
    link_with: [standin_devices] + standin_below.get(row[0], []),
    build_rpath: '$ORIGIN',
    dependencies: [standin_threads, cc.find_library('dl', required: false)],
  )
  standin_below += {row[0]: [standin_library]}
endforeach
