/* The library below a vendor's runtime, which programs may also reach in other ways. */
#pragma once

/** It is the companion of the vendor's first interface, and reads only the lower mask. */
struct lower_layer {
    const char *name;
    const char *each_agent; /**< `(int (*visit)(uint64_t agent, void *), void *)` */
    const char *agent_info; /**< `(uint64_t agent, int attribute, int *value)` */
    int kind_attribute;
    int kind_of_device;
    /** Parts of the names of libraries that compute through it. Others may only list peers. */
    const char *offloaders[2];

    /* A second runtime over it, with a mask of its own. It is that interface's plugin. */
    const char *sibling_name;
    const char *sibling_variable;
};
