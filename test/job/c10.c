/* The one function of PyTorch's libc10_cuda.so that selects a device. The job supplies its body. */
#include <stdint.h>

void (*c10_body)(void);

/* c10::cuda::set_device(signed char) */
void set_device(int8_t device) __asm__("_ZN3c104cuda10set_deviceEa");

void set_device(int8_t device)
{
    (void)device;
    c10_body();
}
