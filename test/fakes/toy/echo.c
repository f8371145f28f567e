/* Functions that the shim has never heard of, one for each way to pass or export something. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "hip.h"

/* A variable among the functions, which must stay a variable. */
int hipToyVariable = 42;

static int finish(char *echo)
{
    const size_t used = strlen(echo);

    snprintf(echo + used, TOY_ECHO_SIZE - used, " on %d", toy_physical());
    return 0;
}

int hipToyVariadic(char *echo, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(echo, TOY_ECHO_SIZE, format, arguments);
    va_end(arguments);
    return finish(echo);
}

int hipToyIntegers(char *echo, long a, long b, long c, long d, long e, long f, long g, long h,
                   long i)
{
    return hipToyVariadic(echo, "%ld %ld %ld %ld %ld %ld %ld %ld %ld", a, b, c, d, e, f, g, h, i);
}

int hipToyDoubles(char *echo, double a, double b, double c, double d, double e, double f, double g,
                  double h, double i)
{
    return hipToyVariadic(echo, "%g %g %g %g %g %g %g %g %g", a, b, c, d, e, f, g, h, i);
}

struct toy_block hipToyStructs(char *echo, struct toy_pair pair, struct toy_block block)
{
    hipToyVariadic(echo, "%ld %g %ld", pair.integer, pair.real, block.values[0]);
    return block;
}

int hipToyVectors128(char *echo, toy_vector128 a, toy_vector128 b)
{
    return hipToyVariadic(echo, "%g %g %g %g", a[0], a[1], b[0], b[1]);
}

#ifdef __x86_64__
__attribute__((target("avx"))) int hipToyVectors256(char *echo, toy_vector256 a, toy_vector256 b)
{
    return hipToyVariadic(echo, "%g %g %g %g", a[0], a[3], b[0], b[3]);
}

__attribute__((target("avx512f"))) int hipToyVectors512(char *echo, toy_vector512 a,
                                                        toy_vector512 b)
{
    return hipToyVariadic(echo, "%g %g %g %g", a[0], a[7], b[0], b[7]);
}
#endif

static int resolved(char *echo)
{
    return hipToyVariadic(echo, "resolved");
}

/* The loader calls this before any sanitizer has started. */
__attribute__((used, no_sanitize("thread"))) static int (*resolve(void))(char *)
{
    return resolved;
}

int hipToyIndirect(char *echo) __attribute__((ifunc("resolve")));

int edition_old(char *echo)
{
    return hipToyVariadic(echo, "old");
}

int edition_new(char *echo)
{
    return hipToyVariadic(echo, "new");
}

__asm__(".symver edition_old, hipToyEdition@hip_1.0\n"
        ".symver edition_new, hipToyEdition@@hip_4.2");
