/*
 * Functions of frameworks that the shim hooks, because their calls to the runtime do not tell a
 * selection from a guard. PyTorch asks for its device as it starts, and torch.cuda.set_device(1)
 * makes no set-device at all if the thread is on device 1 already.
 */
#pragma once

#include <stdbool.h>

/** Each takes at most three integers, and returns an integer or nothing. */
struct framework_call {
    char symbol[56];
    /**
     * If this is false, the function marks its caller as a guard. `with torch.cuda.stream(s)`
     * switches devices through set_device(), from a C++ function that has just called one of these.
     */
    bool selects;
};

static const struct framework_call framework_calls[] = {
    /* c10::cuda::set_device(), without and with `force`, and c10::cuda::current_device(). */
    {"_ZN3c104cuda10set_deviceEa", true},
    {"_ZN3c104cuda10set_deviceEab", true},
    {"_ZN3c104cuda14current_deviceEv", false},
    /* The same three functions in PyTorch's ROCm build. */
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
