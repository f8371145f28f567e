shared_module('rocm_smi64', 'rocm_smi.c')
