/* Input: a file for `visshim inspect`. */
#include "cli/binary.h"

#include <errno.h>
#include <string.h>

#include "fuzz.h"

/* The copy is freed before the result is read, so ASan sees any pointer into it. */
static int read_copy(const char *bytes, size_t size, enum binary_depth depth, struct binary *binary)
{
    struct arena scratch = {0};
    char *copy = arena_alloc(&scratch, size);
    const char *problem = NULL;

    REQUIRE(copy);

    int status = binary_read(arena, memcpy(copy, bytes, size), size, depth, binary, &problem);
    arena_release(&scratch);
    REQUIRE(status == 0 || (status == -ENOEXEC && problem && *problem));
    return status;
}

void fuzz(char *bytes, size_t size)
{
    struct binary shallow;
    struct binary deep;
    int status = read_copy(bytes, size, BINARY_CONSTANTS, &deep);

    REQUIRE(read_copy(bytes, size, BINARY_HEADERS, &shallow) == status);
    if (status < 0)
        return;

    REQUIRE(shallow.architecture == deep.architecture &&
            *binary_architecture(arena, deep.architecture));
    REQUIRE(shallow.is_program == deep.is_program);

    const char *texts[][2] = {{shallow.interpreter, deep.interpreter},
                              {shallow.soname, deep.soname},
                              {shallow.rpath, deep.rpath},
                              {shallow.runpath, deep.runpath}};
    for (size_t i = 0; i < LENGTH(texts); i++)
        REQUIRE(text_equal(texts[i][0], texts[i][1]));
    for (size_t i = 0; shallow.needed[i] || deep.needed[i]; i++)
        REQUIRE(i < BINARY_NEED_LIMIT && text_equal(shallow.needed[i], deep.needed[i]));
    FOR_EACH (api, deep.offers)
        REQUIRE(memmem(bytes, size, (*api)->count_function, strlen((*api)->count_function)));
}
