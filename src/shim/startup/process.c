/* The shim's life in a process: start-up, loads, fork and exit. Most processes run nothing else. */
#include <sys/auxv.h>
#include <unistd.h>

#include "shim/startup/startup.h"

/* What pthread_atfork() calls, which was in libpthread before glibc 2.28. musl lacks it. */
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *owner) __attribute__((weak));

enum {
    STACK_GAP = 2048,
    START_UP_DEPTH = 64 * 1024,
};

static void on_load_after_program(void);

static _Atomic uintptr_t programs_gmon_start;
static bool is_forked;
static uintptr_t first_frame;

static enum {
    NOT_STARTED,
    ACTIVE,
    DORMANT,
} phase;

static void after_fork(void)
{
    bool has_inherited = false;

    is_forked = true;
    lock_note_fork();
    if (libraries_used)
        publish_note_fork();
    FOR_EACH_LIBRARY (library) {
        const struct library_state *state = library->state;

        /* The child's record starts with no device in use. */
        thread_in(library)->opened = 0;
        if (state && state->numbering.count) {
            state->runtime->is_inherited = true;
            has_inherited = true;
        }
    }
    /* A child that inherits a runtime inherits its threads' choices, and which thread is main. */
    if (has_inherited)
        hook_epoch_advance();
    else
        thread.kind = THREAD_MAIN;
}

/* A container image and its user may each preload a copy. The loader binds exports to the first. */
static bool is_first_copy(void)
{
    __typeof__(visshim_preload_finding) *volatile bound = visshim_preload_finding;

    return bound == report_finding_at;
}

/* Nothing here may change errno. Saving it would make every process bind one more symbol. */
static void start_shim(void)
{
    static struct arena arena;

    phase = DORMANT;
    if (getauxval(AT_SECURE) || !is_first_copy())
        return;

    char **masks = environment_masks(&arena, environ);
    if (settings_mode(masks) == MODE_OFF)
        return;
    phase = ACTIVE;
    thread.kind = THREAD_MAIN;
    if (__register_atfork)
        __register_atfork(NULL, NULL, after_fork, NULL);
    startup_repair(&arena, masks);
    scan_at_start(&(struct redirect){"__gmon_start__", (uintptr_t)on_load_after_program,
                                     &programs_gmon_start});
}

/* @p caller is NULL for the shim's own constructor. */
__attribute__((noinline)) static void note_load(const void *caller)
{
    /* Until libc has set `environ` it is not ready, and no runtime can be either. */
    if (phase == NOT_STARTED && (environ || !caller))
        start_shim();
    else if (phase == ACTIVE && caller)
        scan_after_load(caller);
}

/*
 * Some programs read an uninitialised local, and work only with what the loader left on the stack.
 * So near the top of the main stack, the shim skips 2 KiB first. Other stacks may be too small.
 */
__attribute__((always_inline, no_sanitize_address)) static inline void
note_load_below_gap(const void *caller)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (!first_frame)
        first_frame = frame;

    bool is_near_top = first_frame + START_UP_DEPTH - frame < 2 * (uintptr_t)START_UP_DEPTH;
    void *gap = __builtin_alloca(is_near_top ? STACK_GAP : 1);

    note_load(caller);
    __asm__ volatile("" : : "r"(gap));
}

/*
 * The start-up code of nearly every library calls this weak symbol, once the library is relocated
 * and before its constructors run. A preload's own constructor would be too late: those of the
 * libraries that the program links come first.
 */
EXPORT void __gmon_start__(void);
__attribute__((no_sanitize_address)) void __gmon_start__(void)
{
#ifdef __SANITIZE_ADDRESS__
    /* In a plain program this runs before the sanitizer has mapped its shadow memory. */
    extern void __asan_init(void);
    __asan_init();
#endif
    note_load_below_gap(__builtin_return_address(0));
}

/* A program built with -pg has a __gmon_start__ of its own, which libraries would call instead. */
static void on_load_after_program(void)
{
    ((void (*)(void))programs_gmon_start)();
    note_load_below_gap(__builtin_return_address(0));
}

/* Starts the shim if no library has called __gmon_start__(), or the program has its own (-pg). */
__attribute__((constructor, no_sanitize_address)) static void start_at_the_latest(void)
{
    note_load_below_gap(NULL);
}

__attribute__((destructor)) static void at_exit(void)
{
    /* Not after a fork: a thread of the parent may have held the loader's lock, for good. */
    if (phase == ACTIVE && !is_forked)
        scan_at_exit();
}

/* gcc's AddressSanitizer aborts a program if any library is loaded before its own. */
EXPORT const char *__asan_default_options(void);
__attribute__((no_sanitize_address)) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
