#include "registry/layout.h"

/* The values of the vendors' enums that select a member of a union. */
enum {
    OPERAND_IS_POINTER = 1,
    NODE_ALLOCATES = 10,
    RESOURCE_IS_QUEUE_CONFIGURATION = 1000,
};

#define AT(what, where)                         \
    {                                           \
        .kind = FIELD_##what, .offset = (where) \
    }
#define TAGGED(what, where, value, value_at)                                              \
    {                                                                                     \
        .kind = FIELD_##what, .offset = (where), .tag = (value), .tag_offset = (value_at) \
    }
#define ACL_LOCATION_AT(where) TAGGED(ORDINAL, where, LOCATION_IS_DEVICE, (where) + 4)

/* For 64-bit Linux. test/e2e/shim/ordinals compares every figure with the vendors' headers. */
const struct layout registry_layouts[LAYOUT_COUNT] = {
    [LAYOUT_ORDINAL] = {4, {AT(ORDINAL, 0)}},
    [LAYOUT_LOCATION] = {8, {AT(LOCATION, 0)}},
    [LAYOUT_ACCESS] = {12, {AT(LOCATION, 0)}},
    [LAYOUT_POOL] = {88, {AT(LOCATION, 8)}},
    [LAYOUT_ALLOCATION] = {32, {AT(LOCATION, 8)}},
    [LAYOUT_EARLY_ALLOCATION] = {32, {AT(LOCATION, 4)}},
    [LAYOUT_POINTER_ATTRIBUTES] = {0, {AT(ORDINAL, 4)}},
    [LAYOUT_PEER_COPY] = {168, {AT(ORDINAL, 64), AT(ORDINAL, 136)}},
    [LAYOUT_COPY_ATTRIBUTES] = {24, {AT(LOCATION, 4), AT(LOCATION, 12)}},
    [LAYOUT_BATCH_COPY] = {112,
                           {TAGGED(LOCATION, 32, OPERAND_IS_POINTER, 0),
                            TAGGED(LOCATION, 72, OPERAND_IS_POINTER, 40)}},
    [LAYOUT_ALLOCATION_NODE] = {120, {AT(LOCATION, 8), AT(ACCESS_LIST, 88), AT(NEW_ADDRESS, 112)}},
    [LAYOUT_GRAPH_NODE] = {256,
                           {TAGGED(LOCATION, 24, NODE_ALLOCATES, 0),
                            TAGGED(ACCESS_LIST, 104, NODE_ALLOCATES, 0),
                            TAGGED(NEW_ADDRESS, 128, NODE_ALLOCATES, 0)}},
    [LAYOUT_RESOURCE] = {144, {TAGGED(ORDINAL, 96, RESOURCE_IS_QUEUE_CONFIGURATION, 0)}},
    [LAYOUT_ARRAY_MAP] = {96, {AT(DEVICE_BITS, 80)}},
    [LAYOUT_HIP_ARRAY_MAP] = {152, {AT(DEVICE_BITS, 136)}},

    /* From CANN's headers, which no test can install. */
    [LAYOUT_ACL_LOCATION] = {8, {ACL_LOCATION_AT(0)}},
    [LAYOUT_ACL_ACCESS] = {24, {ACL_LOCATION_AT(4)}},
    [LAYOUT_ACL_POOL] = {56, {ACL_LOCATION_AT(8)}},
    [LAYOUT_ACL_ALLOCATION] = {32, {ACL_LOCATION_AT(12)}},
    [LAYOUT_ACL_COPY_ATTRIBUTES] = {32, {ACL_LOCATION_AT(0), ACL_LOCATION_AT(8)}},
    [LAYOUT_RT_ALLOCATION] = {32, {AT(LOCATION, 0)}},
    [LAYOUT_RT_POINTER] = {16, {AT(ORDINAL, 8)}},
};

const struct attribute registry_attributes[] = {
    {.family = ATTRIBUTES_OF_POINTER, .number = 9},                  /* device ordinal */
    {.family = ATTRIBUTES_OF_RANGE, .number = 2},                    /* preferred location */
    {.family = ATTRIBUTES_OF_RANGE, .number = 3, .is_list = true},   /* accessed by */
    {.family = ATTRIBUTES_OF_RANGE, .number = 4},                    /* last prefetch location */
    {.family = ATTRIBUTES_OF_RANGE, .number = 6, .type_number = 5},  /* preferred location id */
    {.family = ATTRIBUTES_OF_RANGE, .number = 8, .type_number = 7},  /* last prefetch location id */
    {.family = ATTRIBUTES_OF_POOL, .number = 11, .type_number = 12}, /* location id */
    {.family = 0},
};
