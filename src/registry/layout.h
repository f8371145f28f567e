/* Where ordinals lie in the structures and attributes of CUDA, and of interfaces that mirror it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    /** The location type whose id is an ordinal. For other types, the id is a NUMA node. */
    LOCATION_IS_DEVICE = 1,
    /** What the runtimes answer for "no device". */
    NO_DEVICE_ORDINAL = -2,
};

/** cudaMemLocation. */
struct location {
    int type;
    int ordinal;
};

/** The comments give the CUDA runtime's names. The driver and HIP have equivalent structures. */
enum layout_name {
    LAYOUT_ORDINAL,             /**< An `int`. */
    LAYOUT_LOCATION,            /**< cudaMemLocation */
    LAYOUT_ACCESS,              /**< cudaMemAccessDesc */
    LAYOUT_POOL,                /**< cudaMemPoolProps */
    LAYOUT_ALLOCATION,          /**< CUmemAllocationProp */
    LAYOUT_EARLY_ALLOCATION,    /**< hipMemAllocationProp before HIP 5.3 */
    LAYOUT_POINTER_ATTRIBUTES,  /**< cudaPointerAttributes */
    LAYOUT_PEER_COPY,           /**< cudaMemcpy3DPeerParms */
    LAYOUT_COPY_ATTRIBUTES,     /**< cudaMemcpyAttributes */
    LAYOUT_BATCH_COPY,          /**< cudaMemcpy3DBatchOp */
    LAYOUT_ALLOCATION_NODE,     /**< cudaMemAllocNodeParams */
    LAYOUT_GRAPH_NODE,          /**< cudaGraphNodeParams */
    LAYOUT_RESOURCE,            /**< cudaDevResource */
    LAYOUT_ARRAY_MAP,           /**< CUarrayMapInfo */
    LAYOUT_HIP_ARRAY_MAP,       /**< hipArrayMapInfo */
    LAYOUT_ACL_LOCATION,        /**< aclrtMemLocation, in which the ordinal precedes the type */
    LAYOUT_ACL_ACCESS,          /**< aclrtMemAccessDesc */
    LAYOUT_ACL_POOL,            /**< aclrtMemPoolProps */
    LAYOUT_ACL_ALLOCATION,      /**< aclrtPhysicalMemProp */
    LAYOUT_ACL_COPY_ATTRIBUTES, /**< aclrtMemcpyBatchAttr */
    LAYOUT_RT_ALLOCATION,       /**< Ascend's rtDrvMemProp_t */
    LAYOUT_RT_POINTER,          /**< Ascend's rtPointerAttributes_t */
    LAYOUT_COUNT,
};

enum field_kind {
    FIELD_NONE,
    FIELD_ORDINAL,
    FIELD_LOCATION,
    FIELD_DEVICE_BITS, /**< 32 bits, one for each ordinal. */
    FIELD_ACCESS_LIST, /**< A pointer to LAYOUT_ACCESS structures, then their `size_t` count. */
    FIELD_NEW_ADDRESS, /**< Not an ordinal: an address that the runtime writes into its input. */
};

struct field {
    uint8_t kind; /**< An enum field_kind. */
    uint16_t offset;
    /** For a union member: it is valid if the `int` at tag_offset equals this. 0 means always. */
    uint16_t tag;
    uint16_t tag_offset;
};

enum {
    LAYOUT_FIELD_LIMIT = 3,
};

struct layout {
    uint16_t size; /**< 0 if it differs between versions; such a structure can only be an output. */
    struct field fields[LAYOUT_FIELD_LIMIT];
};

extern const struct layout registry_layouts[LAYOUT_COUNT];

/** Each family is one of the vendor's enums, such as CUpointer_attribute. */
enum attribute_family {
    ATTRIBUTES_OF_POINTER = 1,
    ATTRIBUTES_OF_RANGE,
    ATTRIBUTES_OF_POOL,
};

/** An attribute whose value is an ordinal. */
struct attribute {
    uint8_t family; /**< An enum attribute_family. */
    uint8_t number;
    /** If not 0, the value is a location's id, and this attribute gives the location's type. */
    uint8_t type_number;
    bool is_list; /**< Ordinals fill the buffer, with NO_DEVICE_ORDINAL after the last. */
};

/** An entry whose family is 0 ends the array. */
extern const struct attribute registry_attributes[];
