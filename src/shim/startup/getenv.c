/* Pointing a runtime's GOT slots for getenv() and `environ` at its view of the environment. */
#include <stdlib.h>
#include <string.h>

#include "shim/startup/startup.h"

/* Reports the findings now: the program may use only an API that is not hooked, such as OpenCL. */
static void report_plan(struct library *library)
{
    struct runtime_plan *planned = plan_prepare(library, LOOK_QUICKLY);

    if (planned)
        report_findings(&planned->plan.settings, planned->plan.findings);
    plan_release(planned);
}

static char *get_from_view(struct library *library, const char *name)
{
    if (library->abandoned || !variable_decides_devices(name))
        return getenv(name);
    environ_lock();

    const struct runtime_plan *planned = plan_current(library, LOOK_CLOSELY);
    const struct vendor *vendor = planned ? planned->plan.inputs.vendor : NULL;
    /*
     * Note which plan the runtime has read. MPI libraries start HSA without HIP, so a read of the
     * lower mask outside a hooked call does not count: the program may still set HIP's mask.
     */
    if (vendor && vendor_reads(vendor, name) &&
        (thread_is_inside(__builtin_frame_address(0)) || !text_equal(name, vendor->lower_variable)))
        plan_note_read(library);

    char *value = view_get(library, name);
    environ_unlock();
    if (library->api->reads_mask_at_load)
        report_plan(library);
    return value;
}

/* Each library gets its own getenv(). After a tail call, the return address would not name it. */
#define EIGHT(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_OCTAL_INDEX(X) EIGHT(X, 00) EIGHT(X, 01)
_Static_assert(LIBRARY_LIMIT == 16, "EACH_OCTAL_INDEX lists every library");

#define DEFINE_GETENV(index)                           \
    static char *getenv_##index(const char *name)      \
    {                                                  \
        return get_from_view(&libraries[index], name); \
    }
EACH_OCTAL_INDEX(DEFINE_GETENV)

static uintptr_t getenv_of(const struct library *library)
{
#define CASE_GETENV(index) \
    case index:            \
        return (uintptr_t)getenv_##index;

    switch (library - libraries) {
        EACH_OCTAL_INDEX(CASE_GETENV)
    default:
        return 0;
    }
}

static bool is_variant_of(const char *name, const char *plain)
{
    return text_equal(name + strspn(name, "_"), plain);
}

uintptr_t getenv_stand_in(struct library *library, const char *name)
{
    /* secure_getenv() differs from getenv() only under AT_SECURE, where the shim does nothing. */
    if (text_equal(name, "getenv") || is_variant_of(name, "secure_getenv"))
        return getenv_of(library);
    if (!is_variant_of(name, "environ"))
        return 0;
    HOLD_LOCK;
    plan_current(library, LOOK_CLOSELY);
    library->reads_environ = true;
    view_refresh(library);
    return library->view ? (uintptr_t)&library->view : 0;
}
