#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "registry/rows.h"
#include "registry/vendor.h"
#include "shim/dispatch/translate.h"

/* The mask 6,1,4 on eight devices. */
static const struct numbering numbering = {
    .state = NUMBERING_TRANSLATED,
    .count = 3,
    .runtime_count = 8,
    .ordinals = (const int[]){6, 1, 4},
    .logicals = (const int[]){-1, 1, -1, -1, 2, -1, 0, -1},
};

enum {
    DEVICE = 1,
    HOST_NUMA = 3,
    INVALID_VALUE = 1,
    ALLOCATION_NODE = 10,
    LONG_LIST = 1000
};

/* The vendor's structures, written out apart from the registry's offsets. */
struct access {
    struct location location;
    int flags;
};

struct allocation_node {
    int type, handle_types;
    struct location location;
    char reserved[72];
    const struct access *access;
    size_t access_count;
    size_t bytes;
    void *address;
};

struct graph_node {
    int type, reserved[3];
    struct allocation_node allocation;
    char rest[120];
};

struct operand {
    int type;
    size_t pointer, row_length, layer_height;
    struct location hint;
};

struct batch_copy {
    struct operand source, destination;
    size_t rest[4];
};

static const struct function *row;
static struct translation call;

#define P(pointer) ((uintptr_t)(pointer))
#define ARGUMENTS(...) ((const uintptr_t[FUNCTION_ARGUMENT_LIMIT]){__VA_ARGS__})
#define ENTER(symbol, ...) enter(symbol, ARGUMENTS(__VA_ARGS__))
#define ASSERT_INTS(got, ...) \
    cr_assert_arr_eq(got, ((const int[]){__VA_ARGS__}), sizeof((const int[]){__VA_ARGS__}))

static const struct function *row_of(const char *symbol)
{
    if (interface_claims(&hip_api, symbol))
        return interface_function(&hip_api, symbol);
    return interface_function(
        interface_claims(&cuda_driver_api, symbol) ? &cuda_driver_api : &cuda_runtime_api, symbol);
}

static void enter(const char *symbol, const uintptr_t *arguments)
{
    arena_release(&call.arena); /* Some tests look only at the way in. */
    memset(&call, 0xa5, sizeof(call));
    memcpy(call.arguments, arguments, sizeof(call.arguments));
    call.target = NULL;
    row = row_of(symbol);
    cr_assert_eq(translate_in(&call, row, &numbering), 0);
}

static int leave(intptr_t result)
{
    return translate_out(&call, row, &numbering, &result);
}

static void *pointer_in(uintptr_t argument)
{
    return (void *)argument; /* NOLINT(performance-no-int-to-ptr) */
}

/** What the runtime finds behind a pointer argument. */
static void *seen(int index)
{
    return pointer_in(call.arguments[index]);
}

static uintptr_t by_value(int type, int ordinal)
{
    return (uint32_t)type | (uintptr_t)(uint32_t)ordinal << 32;
}

Test(translate, a_value_maps_and_one_out_of_range_stays_so)
{
    static const int cases[][2] = {{0, 6}, {1, 1},         {2, 4},   {3, 8},
                                   {6, 8}, {INT32_MAX, 8}, {-1, -1}, {-2, -2}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        ENTER("hipMemcpyPeer", 0, by_value(cases[i][0], 0x5a5a), 2, 2, 1);
        cr_assert_eq((int)call.arguments[1], cases[i][1]);
        cr_assert_eq(call.arguments[2], 2);
        cr_assert_eq(call.arguments[3], 4);
        cr_assert_eq(leave(0), 0);
    }
}

Test(translate, a_result_maps_back_on_success_alone)
{
    static const struct {
        const char *symbol;
        intptr_t error;
        int written, shown, status;
    } cases[] = {
        {"hipGetDevice", 0, 4, 2, 0},
        {"hipGetDevice", (intptr_t)0x5a5a << 32, 4, 2, 0},
        {"hipGetDevice", INVALID_VALUE, 4, 4, 0},
        {"hipChooseDeviceR0600", 0, 3, 0, 0},
        {"hipCtxGetDevice", 0, -1, -1, 0},
        {"hipDeviceGetByPCIBusId", 0, 6, 0, 0},
        {"hipDeviceGetByPCIBusId", 0, 3, NO_DEVICE_ORDINAL, -ENODEV},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        int ordinal = cases[i].written;

        ENTER(cases[i].symbol, P(&ordinal));
        cr_assert_eq(leave(cases[i].error), cases[i].status, "case %zu", i);
        cr_assert_eq(ordinal, cases[i].shown, "case %zu", i);
    }
}

Test(translate, a_returned_ordinal_maps_back_and_its_failure_stays)
{
    static const intptr_t cases[][2] = {{6, 0}, {4, 2}, {UINT32_MAX, -1}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        intptr_t result = cases[i][0];

        ENTER("hipGetStreamDeviceId", 0);
        cr_assert_eq(translate_out(&call, row, &numbering, &result), 0);
        cr_assert_eq(result, cases[i][1]);
    }
    cr_assert(translate_returns_ordinal(row));
    cr_assert_not(translate_returns_ordinal(row_of("hipGetDevice")));
}

Test(translate, a_location_maps_only_if_it_is_a_device)
{
    ENTER("cuMemAdvise_v2", 0, 0, 0, by_value(DEVICE, 2));
    cr_assert_eq(call.arguments[3], by_value(DEVICE, 4));
    ENTER("cuMemPrefetchAsync_v2_ptsz", 0, 0, by_value(HOST_NUMA, 2));
    cr_assert_eq(call.arguments[2], by_value(HOST_NUMA, 2));
}

Test(translate, a_list_of_any_length_is_copied_and_the_callers_stays)
{
    static struct access list[LONG_LIST];
    static const int lengths[] = {1, 42, 43, LONG_LIST};

    for (int i = 0; i < LONG_LIST; i++)
        list[i] = (struct access){{i % 2 ? HOST_NUMA : DEVICE, 2}, i};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        ENTER("hipMemSetAccess", 0, 0, P(list), lengths[i]);
        for (int at = 0; at < lengths[i]; at++) {
            ASSERT_INTS((struct access *)seen(2) + at, list[at].location.type, at % 2 ? 2 : 4, at);
            cr_assert_eq(list[at].location.ordinal, 2);
        }
        cr_assert_eq(leave(0), 0);
        cr_assert_null(call.arena.blocks);
    }
}

Test(translate, a_list_without_a_length_passes_untouched)
{
    static const int list[] = {0, 2};

    for (int length = -1; length <= 0; length++) {
        ENTER("cudaSetValidDevices", P(list), (uint32_t)length);
        cr_assert_eq(seen(0), list);
    }
}

Test(translate, null_pointers_reach_the_runtime_in_every_function_of_every_vendor)
{
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH (api, vendor->apis) {
            for (row = (*api)->functions; row && row->name[0]; row++) {
                memset(call.arguments, 0, sizeof(call.arguments));
                for (const struct ordinal *at = row->ordinals;
                     at < row->ordinals + FUNCTION_ORDINAL_LIMIT; at++)
                    if ((at->carrier == CARRIES_INPUT || at->carrier == CARRIES_ATTRIBUTE) &&
                        at->count != NO_ARGUMENT)
                        call.arguments[at->count] = 2;
                cr_assert_eq(translate_in(&call, row, &numbering), 0);
                for (const struct ordinal *at = row->ordinals;
                     at < row->ordinals + FUNCTION_ORDINAL_LIMIT; at++)
                    if (at->carrier > CARRIES_VALUE)
                        cr_assert_null(seen(at->argument), "%s", row->name);
                cr_assert_eq(leave(0), 0, "%s", row->name);
            }
        }
    }
}

Test(translate, a_member_of_a_union_maps_only_under_its_tag)
{
    static const struct operand pointer = {.type = 1, .hint = {DEVICE, 0}};
    static const struct operand array = {.type = 2, .hint = {DEVICE, 0}};
    const struct batch_copy copies[] = {{pointer, array, {0}}, {array, pointer, {0}}};

    ENTER("cudaMemcpy3DBatchAsync", 2, P(copies));

    const struct batch_copy *got = seen(1);
    int hints[] = {got[0].source.hint.ordinal, got[0].destination.hint.ordinal,
                   got[1].source.hint.ordinal, got[1].destination.hint.ordinal};

    ASSERT_INTS(hints, 6, 0, 0, 6);
}

Test(translate, another_kind_of_graph_node_is_not_copied)
{
    struct graph_node node = {.type = 1, .allocation = {.location = {DEVICE, 0}}};

    ENTER("hipGraphAddNode", 0, 0, 0, 0, P(&node));
    cr_assert_eq(seen(4), &node);
}

Test(translate, device_bits_move_with_their_devices)
{
    static const uint32_t cases[][2] = {{0, 0}, {0x1, 0x40}, {0x6, 0x12}, {0x80000000, 0x100}};

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const uint32_t map[24] = {[20] = cases[i][0]};

        ENTER("cuMemMapArrayAsync_ptsz", P(map), 1);
        cr_assert_eq(((uint32_t *)seen(0))[20], cases[i][1]);
    }
}

static const struct access logical_access[] = {{{DEVICE, 0}, 3}, {{DEVICE, 2}, 1}};

static struct graph_node allocating_node(void)
{
    return (struct graph_node){
        .type = ALLOCATION_NODE,
        .allocation = {.location = {DEVICE, 2}, .access = logical_access, .access_count = 2},
    };
}

Test(translate, an_allocation_node_maps_its_list_and_gets_its_address)
{
    struct graph_node node = allocating_node();

    ENTER("cuGraphAddNode_v2", 0, 0, 0, 0, 0, P(&node));

    struct allocation_node *got = &((struct graph_node *)seen(5))->allocation;

    cr_assert_eq(got->location.ordinal, 4);
    ASSERT_INTS(got->access, DEVICE, 6, 3, DEVICE, 4, 1);
    got->address = &call;
    cr_assert_eq(leave(0), 0);
    cr_assert_eq(node.allocation.address, &call);
    cr_assert_eq(node.allocation.location.ordinal, 2);
    cr_assert_eq(node.allocation.access, logical_access);
}

Test(translate, a_read_only_node_is_not_written)
{
    static const struct graph_node node = {.type = ALLOCATION_NODE,
                                           .allocation = {.location = {DEVICE, 0}}};

    ENTER("cuGraphNodeSetParams", 0, P(&node));
    cr_assert_neq(seen(1), &node);
    cr_assert_eq(leave(0), 0);
}

Test(translate, the_list_of_a_node_outlives_the_call_and_is_stored_once)
{
    struct allocation_node given = allocating_node().allocation;

    ENTER("hipGraphAddMemAllocNode", 0, 0, 0, 0, P(&given));

    const struct allocation_node held = *(struct allocation_node *)seen(4);
    struct allocation_node shown[] = {held, held};

    cr_assert_eq(leave(0), 0);
    for (size_t i = 0; i < LENGTH(shown); i++) {
        ENTER("hipGraphMemAllocNodeGetParams", 0, P(&shown[i]));
        cr_assert_eq(leave(0), 0);
        cr_assert_eq(shown[i].location.ordinal, 2);
        cr_assert_arr_eq(shown[i].access, logical_access, sizeof(logical_access));
    }
    cr_assert_eq(shown[0].access, shown[1].access);
    ASSERT_INTS(held.access, DEVICE, 6, 3, DEVICE, 4, 1);
}

Test(translate, a_found_list_loses_its_hidden_devices)
{
    int devices[] = {3, 4, 6, 77};
    unsigned found = 3;

    ENTER("cudaGLGetDevices", P(&found), P(devices), 4);
    cr_assert_eq(leave(0), 0);
    cr_assert_eq(found, 2);
    ASSERT_INTS(devices, 2, 0, NO_DEVICE_ORDINAL, 77);
}

Test(translate, a_list_of_all_devices_does_not_overrun_the_programs_buffer)
{
    static const struct function unsized = {.ordinals = {LISTS_ALL(0, NO_ARGUMENT)}};
    static const struct function sized = {.ordinals = {LISTS_ALL(0, 1)}};
    static const struct {
        const struct function *row;
        int room, written, shown[4];
    } cases[] = {
        {&unsized, 8, 8, {0, 1, 2, 77}},
        {&sized, 3, 8, {0, 1, 2, 77}},
        {&sized, 2, 2, {0, 1, 77, 77}},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        int list[] = {77, 77, 77, 77};

        row = cases[i].row;
        call = (struct translation){.arguments = {P(list), cases[i].room}};
        cr_assert_eq(translate_in(&call, row, &numbering), 0);
        cr_assert_eq((int)call.arguments[1], cases[i].written);
        memset(seen(0), 0x55, cases[i].written * sizeof(int));
        cr_assert_eq(leave(0), 0);
        cr_assert_arr_eq(list, cases[i].shown, sizeof(list));
    }
}

Test(translate, only_attributes_that_are_ordinals_map)
{
    const int attributes[] = {1, 2, 3, 4};
    int mostly_read = 4, preferred = 4, accessed[] = {-1, 3, 6, -2, 4}, prefetched = -1;
    void *buffers[] = {&mostly_read, &preferred, accessed, &prefetched};
    const size_t sizes[] = {4, 4, 16, 4};

    ENTER("cuMemRangeGetAttributes", P(buffers), P(sizes), P(attributes), 4);
    cr_assert_eq(leave(0), 0);
    cr_assert(mostly_read == 4 && preferred == 2 && prefetched == -1);
    ASSERT_INTS(accessed, -1, 0, -2, -2, 4);
}

/* A range whose preferred location (5) is a device, and whose last prefetch went to a NUMA node. */
static int range_attribute(uintptr_t buffer, uintptr_t size, uintptr_t number, uintptr_t address,
                           uintptr_t bytes, uintptr_t unused)
{
    (void)unused;
    cr_assert(size == sizeof(int) && address == 0x1000 && bytes == 64);
    *(int *)pointer_in(buffer) = number == 5 ? DEVICE : HOST_NUMA;
    return 0;
}

static int range_attributes(uintptr_t buffers, uintptr_t sizes, uintptr_t numbers, uintptr_t count,
                            uintptr_t address, uintptr_t bytes)
{
    cr_assert_eq(count, 1);
    return range_attribute(*(uintptr_t *)pointer_in(buffers), *(size_t *)pointer_in(sizes),
                           *(int *)pointer_in(numbers), address, bytes, 0);
}

Test(translate, the_runtime_is_asked_whether_an_id_is_a_device_or_a_numa_node)
{
    const int attributes[] = {6, 8};
    const size_t sizes[] = {4, 4};
    int singly[] = {4, 4}, together[] = {4, 4};
    void *buffers[] = {&together[0], &together[1]};

    for (size_t i = 0; i < LENGTH(attributes); i++) {
        ENTER("cudaMemRangeGetAttribute", P(&singly[i]), 4, attributes[i], 0x1000, 64);
        call.target = range_attribute;
        cr_assert_eq(leave(0), 0);
    }
    ASSERT_INTS(singly, 2, 4);
    ENTER("cudaMemRangeGetAttributes", P(buffers), P(sizes), P(attributes), 2, 0x1000, 64);
    call.target = range_attributes;
    cr_assert_eq(leave(0), 0);
    ASSERT_INTS(together, 2, 4);
}

Test(translate, a_stray_index_is_found_wherever_it_lies)
{
    struct graph_node node = allocating_node();
    int stray = -1;

    node.allocation.location.ordinal = 0;
    cr_assert(
        translate_find_stray(ARGUMENTS(0, P(&node)), row_of("cuGraphNodeSetParams"), 2, &stray));
    cr_assert_eq(stray, 2);
    cr_assert_not(
        translate_find_stray(ARGUMENTS(0, P(&node)), row_of("cuGraphNodeSetParams"), 3, &stray));
    cr_assert(translate_find_stray(ARGUMENTS(0, 1, 9, 4), row_of("hipMemcpyPeer"), 3, &stray));
    cr_assert_eq(stray, 4);
    cr_assert_not(translate_find_stray(ARGUMENTS(0, 0, 0, by_value(HOST_NUMA, 7)),
                                       row_of("cuMemAdvise_v2"), 3, &stray));
    cr_assert_not(translate_find_stray(ARGUMENTS(0, 0, UINT32_MAX), row_of("hipMemPrefetchAsync"),
                                       0, &stray));
}

Test(translate, only_inputs_count_as_taking_ordinals)
{
    cr_assert(translate_takes_ordinals(row_of("hipDeviceGet")));
    cr_assert(translate_takes_ordinals(row_of("hipMemPoolCreate")));
    cr_assert_not(translate_takes_ordinals(row_of("hipPointerGetAttributes")));
    cr_assert_not(translate_takes_ordinals(row_of("hipMalloc")));
}

static bool defines_only(const void *library, const char *symbol)
{
    return strcmp(library, symbol) == 0;
}

Test(translate, a_function_that_changed_under_one_name_has_the_row_of_its_library)
{
    const struct function *first = row_of("cudaMemPrefetchAsync_ptsz");
    const struct function *in_12 = translate_revision(first, defines_only, "cudaMalloc");
    const struct function *in_13 =
        translate_revision(first, defines_only, "cudaMemGetDefaultMemPool");

    cr_assert_eq(in_12->ordinals[0].carrier, CARRIES_VALUE);
    cr_assert_eq(in_13->ordinals[0].carrier, CARRIES_LOCATION);
    cr_assert_str_eq(in_13->name, "cudaMemPrefetchAsync");
}
