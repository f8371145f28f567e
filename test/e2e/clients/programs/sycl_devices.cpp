// Prints the GPUs of SYCL's Level Zero backend by PCI bus, and counts those of OpenCL.
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

extern "C" void print_devices()
{
    std::string level_zero;
    int opencl = 0;

    for (const sycl::device &device : sycl::device::get_devices(sycl::info::device_type::gpu)) {
        if (device.get_backend() == sycl::backend::opencl) {
            opencl++;
            continue;
        }
        // The bus is in the UUID: byte 2 in 22.43, and byte 8 since it begins with the vendor.
        auto uuid = device.get_info<sycl::ext::intel::info::device::uuid>();
        const int first_bus = 0x10;
        int gpu = uuid[uuid[0] == 0x86 ? 8 : 2] - first_bus;
        level_zero += (level_zero.empty() ? "" : ",") + std::to_string(gpu);
    }
    std::printf("level_zero=%s\nopencl=%d\n", level_zero.c_str(), opencl);
    std::fflush(stdout);
}
