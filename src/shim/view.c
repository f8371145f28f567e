#include "shim/view.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/runtime.h"
#include "shim/thread.h"
#include "util/text.h"

static bool is_mask_variable(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (vendor_reads(vendor, name))
            return true;
    return false;
}

static char *get_from_view(struct library *library, const char *name)
{
    const struct runtime_plan *planned = !library->abandoned && is_mask_variable(name)
                                             ? runtime_plan_for(library, LOOK_CLOSELY)
                                             : NULL;

    if (!planned)
        return getenv(name);

    const struct mask_plan *plan = &planned->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    /* MPI libraries start the lower layer on its own, which leaves the upper mask still open. */
    if (vendor_reads(vendor, name) &&
        (thread.is_inside || !text_equal(name, vendor->lower_variable)))
        planned->runtime->last_read = planned;

    const struct edit *edit = edits_find(plan->view, name);
    return edit ? (char *)edit->value : getenv(name);
}

/* Each library has a getenv() of its own: a tail call would leave no other trace of the caller. */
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

uintptr_t view_stand_in(struct library *library, const char *name)
{
    /* The shim is dormant wherever secure_getenv() differs from getenv(). */
    if (text_equal(name, "getenv") || is_variant_of(name, "secure_getenv"))
        return getenv_of(library);
    if (!is_variant_of(name, "environ") || !runtime_plan_for(library, LOOK_CLOSELY))
        return 0;
    library->reads_environ = true;
    return (uintptr_t)&library->view;
}

void view_abandon(struct library *library)
{
    const struct runtime_plan *planned = library->planned;

    if (planned)
        library->view = (char **)planned->plan.inputs.environment;
}
