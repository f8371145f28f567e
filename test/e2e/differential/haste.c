/*
 * Preloaded, this saves three quarters of the time that HIP 5.2 takes to start. Neither part has
 * anything to do with devices, masks or threads.
 */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    SPEED = 30,
};

/* ROCr calibrates a timer by spinning on the raw clock. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (result == 0 && clock == CLOCK_MONOTONIC_RAW) {
        long nanoseconds = now->tv_nsec * SPEED;

        now->tv_sec = now->tv_sec * SPEED + nanoseconds / NANOSECONDS_PER_SECOND;
        now->tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND;
    }
    return result;
}

/* HIP opens its compiler, and so all of LLVM, at the first call. This library has that soname. */
#define FAILS(name)            \
    int amd_comgr_##name(void) \
    {                          \
        return 1;              \
    }

FAILS(action_data_count)
FAILS(action_data_get_data)
FAILS(action_info_get_isa_name)
FAILS(action_info_get_language)
FAILS(action_info_get_logging)
FAILS(action_info_get_option_list_count)
FAILS(action_info_get_option_list_item)
FAILS(action_info_get_working_directory_path)
FAILS(action_info_set_isa_name)
FAILS(action_info_set_language)
FAILS(action_info_set_logging)
FAILS(action_info_set_option_list)
FAILS(action_info_set_working_directory_path)
FAILS(create_action_info)
FAILS(create_data)
FAILS(create_data_set)
FAILS(data_set_add)
FAILS(data_set_remove)
FAILS(demangle_symbol_name)
FAILS(destroy_action_info)
FAILS(destroy_data_set)
FAILS(destroy_metadata)
FAILS(do_action)
FAILS(get_data)
FAILS(get_data_isa_name)
FAILS(get_data_kind)
FAILS(get_data_metadata)
FAILS(get_data_name)
FAILS(get_isa_count)
FAILS(get_isa_metadata)
FAILS(get_isa_name)
FAILS(get_metadata_kind)
FAILS(get_metadata_list_size)
FAILS(get_metadata_map_size)
FAILS(get_metadata_string)
FAILS(get_version)
FAILS(index_list_metadata)
FAILS(iterate_map_metadata)
FAILS(iterate_symbols)
FAILS(metadata_lookup)
FAILS(release_data)
FAILS(set_data)
FAILS(set_data_name)
FAILS(status_string)
FAILS(symbol_get_info)
FAILS(symbol_lookup)
