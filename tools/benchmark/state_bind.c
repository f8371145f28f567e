/* visshim_state_bind beside the set-device of real HIP. */
#include <visshim.h>

#include "runtime.h"
#include "span.h"

static visshim_state *state;
static int errors;

SPAN_LOOP(loop_set_device, errors |= hipSetDevice(1))
SPAN_LOOP(loop_state_bind, errors |= visshim_state_bind(state))

int main(void)
{
    visshim_platform *platform;

    span_require(visshim_platform_open(&platform, "amd") == 0, "HIP");
    span_require(visshim_state_new(&state, platform, 1) == 0, "a second device");
    span_repeat("set-device", loop_set_device);
    span_repeat("state-bind", loop_state_bind);
    span_require(!errors, "every call to succeed");
    visshim_state_free(state);
    visshim_platform_close(platform);
    return 0;
}
