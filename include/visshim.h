/*
 * visshim: one interface to every vendor's accelerators, under the visibility mask.
 *
 *     visshim_platform *platform;
 *     visshim_state *state;
 *
 *     visshim_platform_open(&platform, NULL);
 *     visshim_state_new(&state, platform, 1);
 *     visshim_state_bind(state);                  (on any thread, before each piece of work)
 *
 * A device's physical index is its number with no mask set; its logical index is its number in
 * this process. Under HIP_VISIBLE_DEVICES=4,6, physical 4 and 6 are logical 0 and 1.
 *
 * What holds for every function:
 *  - It may be called from any thread. A handle may be shared, but not used while it is freed.
 *  - It prints nothing, never exits, and answers alike with and without libvisshim.so preloaded.
 *  - If it returns `int`, a negative result is an errno. A NULL argument gives -EINVAL, except
 *    where a meaning is stated, and a lack of memory gives -ENOMEM.
 *  - A function that makes a handle sets it to NULL on failure. One that frees a handle takes NULL.
 *  - A string that it gives lasts as long as the handle that it came from, or else for ever.
 *
 * Functions marked "starts the runtime" initialise the vendor's runtime if nobody has. That fixes
 * the mask for the life of the process, and a child forked afterwards may be unable to use a
 * device. They share these errors, which visshim_finding() explains:
 *    -EIO      the runtime failed; visshim_vendor_error() has its code
 *    -ELIBBAD  its library is installed, but cannot be loaded
 *    -EPERM    the mask is refused, by VISSHIM_MODE=strict or by the allocation
 * After -EIO or -ELIBBAD the next call tries again. A count or a refusal holds for the life of the
 * process, except that CUDA's driver reads a new mask while it has found no device.
 *
 * The runtime's library is the one that is loaded, else the one in LD_LIBRARY_PATH, else the one
 * that is installed. If a program brings its own copy elsewhere, load that first. NVIDIA is reached
 * through the driver, whose primary context a shared or static CUDA runtime uses too.
 *
 * Without the preload:
 *  - Call these functions before the runtime's own. A runtime that has started, or that reads its
 *    mask in a constructor, keeps the mask as it read it.
 *  - Where the mask needs a repair, the `getenv` and `environ` slots of the runtime's libraries are
 *    pointed at the planned mask, and their pages stay writable. Intel's driver, and Ascend's where
 *    a mask is removed, cannot be reached so: the whole process is lent the mask while they start.
 *  - `late-mask` is inferred from a count that does not fit. A late change to another list of the
 *    same length goes unnoticed, and visshim_device_to_physical() then follows the new list.
 *  - VISSHIM_RENUMBER=always hides the mask from a runtime that this library loads, so the
 *    program's own calls see every device. It has no effect on one that is loaded already.
 */
#ifndef VISSHIM_H
#define VISSHIM_H

#ifdef __cplusplus
extern "C" {
#endif

/** The library's version, such as "0.3.0". */
const char *visshim_version(void);

/** 1 if libvisshim.so is loaded into this process, else 0. */
int visshim_preload_active(void);

/**
 * The vendor's own code behind the calling thread's latest -EIO or -EPERM; 0 if it has had none.
 * As with errno, success leaves it alone.
 */
int visshim_vendor_error(void);

/* Platforms: one vendor's runtime in this process. */

typedef struct visshim_platform visshim_platform;

/**
 * Finds a vendor's runtime, but neither loads nor starts it. @p vendor is a name in any letter
 * case, or NULL to detect one. A name that visshim does not know stands for a CUDA-compatible
 * runtime, with the finding `unknown-vendor`. Gives -ENOENT if no such runtime is installed.
 */
int visshim_platform_open(visshim_platform **platform, const char *vendor);

/** Frees the handle. States and device lists made from it stay valid; the runtime stays loaded. */
void visshim_platform_close(visshim_platform *platform);

int visshim_platform_vendor(const visshim_platform *platform, const char **vendor);

/**
 * Gives the finding (a diagnosed problem) number @p index, from 0; -ENOENT past the last. @p code
 * is stable, such as "mask-spelling". A preloaded shim's findings come first. Starts the runtime,
 * but still succeeds if the runtime fails. The strings last for ever.
 */
int visshim_finding(visshim_platform *platform, int index, const char **code, const char **message,
                    const char **fix);

/* Devices. Each function that takes a platform starts the runtime. */

/** The number of visible devices. It is 0 only if the runtime answers that it has none. */
int visshim_device_count(visshim_platform *platform);

/**
 * The default logical index: from VISSHIM_DEVICE (a number or `rank`), else from the vendor's own
 * default-device variable, else 0. It is out of range if the user's value is.
 */
int visshim_device_default(visshim_platform *platform);

/**
 * The physical index of @p logical. -EINVAL outside [0, count). -ENODATA if it cannot be known:
 * the mask names the device by UUID, or had changed since the program started the runtime.
 */
int visshim_device_to_physical(visshim_platform *platform, int logical);

/** The logical index of @p physical. -ENOENT if that device is not visible; -ENODATA as above. */
int visshim_device_to_logical(visshim_platform *platform, int physical);

typedef struct visshim_devices visshim_devices;

/** Reads every visible device, and returns their number. One that cannot be read gives -EIO. */
int visshim_devices_new(visshim_devices **devices, visshim_platform *platform);

void visshim_devices_free(visshim_devices *devices);

/* Each gives -EINVAL outside [0, count). If the runtime lacks the value: -ENODATA and NULL. */
int visshim_devices_name(const visshim_devices *devices, int logical, const char **name);
int visshim_devices_pci_address(const visshim_devices *devices, int logical, const char **address);
int visshim_devices_uuid(const visshim_devices *devices, int logical, const char **uuid);

/* States: a choice of device that can be carried to any thread. */

typedef struct visshim_state visshim_state;

/**
 * Selects the logical device @p index on the calling thread; -1 picks 0. Starts the runtime. Gives
 * -ENODEV if no device is visible, and otherwise -EINVAL outside [0, count).
 */
int visshim_state_new(visshim_state **state, visshim_platform *platform, int index);

/**
 * Gives back the state's references to the device, where the runtime counts them (Ascend, the CUDA
 * driver). If nobody else holds one, the runtime then frees what the program has on that device.
 */
void visshim_state_free(visshim_state *state);

/**
 * Binds the calling thread to the state's device, whatever it was bound to. It takes no lock and
 * costs about as much as the vendor's set-device, so call it before every piece of work.
 */
int visshim_state_bind(visshim_state *state);

/** The logical index of the state's device. */
int visshim_state_index(const visshim_state *state);

/**
 * The device's number in the vendor's own functions. It is the logical index, unless visshim has
 * to renumber the devices (`mask-ignored`, VISSHIM_RENUMBER=always) and the shim is not there.
 */
int visshim_state_ordinal(const visshim_state *state);

/*
 * Vendors. Nothing from here on loads or starts a runtime, unless it takes a platform.
 * A `vendor` is a name from visshim_vendor_name(), in any letter case, or "unknown" or "cpu";
 * any other gives -ENOENT.
 */

/** The name of the vendor number @p index, counted from 0; -ENOENT past the last. */
int visshim_vendor_name(int index, const char **vendor);

/**
 * The vendor that VISSHIM_VENDOR names, else the one whose device nodes exist, else "cpu". Unlike
 * visshim_platform_open(), it does not count a runtime that is installed without its devices.
 */
int visshim_vendor_detect(const char **vendor);

/** The vendor's mask variable number @p index, in order of precedence; -ENOENT past the last. */
int visshim_vendor_variable(const char *vendor, int index, const char **variable);

/**
 * What frameworks call the accelerator. @p attribute is one of device_name, device_type,
 * dispatch_key, ray_device_key, device_control_env_var, ray_experimental_noset,
 * communication_backend and vllm_v1_worker; any other gives -EINVAL. Gives -ENODATA and NULL for a
 * value that nobody knows, and for vllm_v0_worker, since vLLM no longer has that engine.
 */
int visshim_vendor_attribute(const char *vendor, const char *attribute, const char **value);

/* Masks. These functions work on text alone, and do not check which devices exist. */

typedef struct visshim_mask visshim_mask;

/**
 * Reads any spelling that the shim accepts: `4,6`, `[4, 6]`, `0-3`, `all`, `none`, UUIDs. Gives
 * -EINVAL for a bad entry, and -E2BIG over 64 KiB or 1,024 entries. @p vendor adds that vendor's
 * own kinds of entry, and may be NULL.
 */
int visshim_mask_parse(visshim_mask **mask, const char *vendor, const char *text);

/**
 * The mask that the vendor's variables hold now, as the shim would read it. It ends at a bad entry.
 * With no mask set, it is the allocation of `visshim run`. Under ROCR_VISIBLE_DEVICES=4,6 the
 * entries count within those devices, so entry 1 is physical 6.
 */
int visshim_mask_current(visshim_mask **mask, const char *vendor);

void visshim_mask_free(visshim_mask *mask);

/** The clean spelling: "4,6"; "-1" for no device; "all" for no limit. */
int visshim_mask_text(const visshim_mask *mask, const char **text);

/** The number of entries; -ENODATA if the mask sets no limit. */
int visshim_mask_count(const visshim_mask *mask);

/** The physical index of @p logical. -EINVAL outside the mask; -ENODATA for a name like a UUID. */
int visshim_mask_to_physical(const visshim_mask *mask, int logical);

/** The logical index of @p physical; -ENOENT if the mask does not list it. */
int visshim_mask_to_logical(const visshim_mask *mask, int physical);

/* Variables to give a child process. Making a list changes nothing in this process. */

typedef struct visshim_variables visshim_variables;

/**
 * The variables that show a child @p count of this process's @p logical devices, in that order.
 * Starts the runtime. -EINVAL for an index out of range or an order that the vendor cannot take;
 * -ENODATA if the devices cannot be named to a child.
 */
int visshim_variables_for_devices(visshim_variables **variables, visshim_platform *platform,
                                  const int *logical, int count);

/**
 * Sets each of the vendor's mask variables to @p mask, as `visshim env --ray` does. The entries
 * count as in visshim_mask_current(). Errors as visshim_mask_parse(); -EINVAL for a bad order.
 */
int visshim_variables_for_mask(visshim_variables **variables, const char *vendor, const char *mask);

enum visshim_purpose {
    VISSHIM_PURPOSE_CUSTOM, /**< Settings for a training worker: allocator, collectives, Ray. */
    VISSHIM_PURPOSE_RAY,    /**< The flags that stop Ray from rewriting the mask. */
    VISSHIM_PURPOSE_VLLM    /**< Settings for a vLLM worker, without the mask and Ray's flags. */
};

int visshim_variables_for_purpose(visshim_variables **variables, const char *vendor,
                                  enum visshim_purpose purpose);

void visshim_variables_free(visshim_variables *variables);

/** The variable number @p index; -ENOENT past the last. A NULL @p value means: remove it. */
int visshim_variables_get(const visshim_variables *variables, int index, const char **name,
                          const char **value);

#ifdef __cplusplus
}
#endif

#endif
