#include "registry/framework_calls.h"

const struct framework_call framework_calls[FRAMEWORK_CALL_COUNT] = {
    /* c10::cuda::set_device(), without and with `force`, and c10::cuda::current_device(). */
    {"_ZN3c104cuda10set_deviceEa", true},
    {"_ZN3c104cuda10set_deviceEab", true},
    {"_ZN3c104cuda14current_deviceEv", false},
    /* The same in the ROCm build. */
    {"_ZN3c103hip10set_deviceEa", true},
    {"_ZN3c103hip10set_deviceEab", true},
    {"_ZN3c103hip14current_deviceEv", false},
    /* at::accelerator::setDeviceIndex(), getDeviceIndex() and setCurrentStream(). */
    {"_ZN2at11accelerator14setDeviceIndexEa", true},
    {"_ZN2at11accelerator14getDeviceIndexEv", false},
    {"_ZN2at11accelerator16setCurrentStreamEN3c106StreamE", false},
    /* c10_npu::NpuSysCtrl::ExchangeDevice(), behind torch.npu.set_device(), if it is exported. */
    {"_ZN7c10_npu10NpuSysCtrl14ExchangeDeviceEi", true},
};
