#include <errno.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#include "support.h"

static bool is_filled(const unsigned char *memory, size_t size, unsigned char byte)
{
    return memory[0] == byte && memcmp(memory, memory + 1, size - 1) == 0;
}

Test(arena, allocations_are_zeroed_aligned_and_apart)
{
    static const size_t sizes[] = {1, 3, 8, 17, 4095, 4096, 4097, 1, 70000, 5, 1 << 20, 2};
    unsigned char *memory[LENGTH(sizes)];

    for (size_t i = 0; i < LENGTH(sizes); i++) {
        memory[i] = arena_alloc(arena, sizes[i]);
        cr_assert(memory[i] && is_filled(memory[i], sizes[i], 0), "size %zu", sizes[i]);
        cr_expect_eq((uintptr_t)memory[i] % alignof(void *), 0);
        memset(memory[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < LENGTH(sizes); i++)
        cr_expect(is_filled(memory[i], sizes[i], i + 1), "size %zu", sizes[i]);
    cr_expect_eq(arena_status(arena), 0);
}

Test(arena, an_impossible_size_fails_and_is_remembered_until_release)
{
    static const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 7, SIZE_MAX - 4096, SIZE_MAX / 2};

    FOR_EACH_ROW (size, sizes) {
        cr_expect_null(arena_alloc(arena, *size), "size %zu", *size);
        arena_alloc(arena, 8);
        cr_expect_eq(arena_status(arena), -ENOMEM);
        arena_release(arena);
        cr_expect_eq(arena_status(arena), 0);
    }
}

Test(arena, memory_is_zeroed_again_after_a_release)
{
    memset(arena_alloc(arena, 100), 0xff, 100);
    arena_release(arena);
    cr_expect(is_filled(arena_alloc(arena, 100), 100, 0));
}
