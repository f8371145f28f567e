/* Makes the first call of the process with one kind of argument, and prints what arrived. */
#include <dlfcn.h>
#include <stdio.h>

#include "scenario.h"

int old_edition(char *echo);
__asm__(".symver old_edition, hipToyEdition@hip_1.0");

static char echo[TOY_ECHO_SIZE];

static void integers(void)
{
    hipToyIntegers(echo, 1, 2, 3, 4, 5, 6, 7, 8, -9000000000);
}

static void doubles(void)
{
    hipToyDoubles(echo, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5);
}

static void variadic(void)
{
    hipToyVariadic(echo, "%d %g %s %g %Lg", 1, 2.5, "three", 4.5, 5.5L);
}

static void structs(void)
{
    const struct toy_block returned =
        hipToyStructs(echo, (struct toy_pair){1, 2.5}, (struct toy_block){{3, 4, 5, 6, 7, 8}});

    printf("returned=%ld\n", returned.values[5]);
}

static void vectors128(void)
{
    hipToyVectors128(echo, (toy_vector128){1, 2}, (toy_vector128){3, 4});
}

#ifdef __x86_64__
__attribute__((target("avx"))) static void vectors256(void)
{
    hipToyVectors256(echo, (toy_vector256){1, 0, 0, 2}, (toy_vector256){3, 0, 0, 4});
}

__attribute__((target("avx512f"))) static void vectors512(void)
{
    hipToyVectors512(echo, (toy_vector512){1, 0, 0, 0, 0, 0, 0, 2},
                     (toy_vector512){3, 0, 0, 0, 0, 0, 0, 4});
}
#endif

static void indirect(void)
{
    hipToyIndirect(echo);
}

static void linked_to_new(void)
{
    hipToyEdition(echo);
}

static void linked_to_old(void)
{
    old_edition(echo);
}

static void by_version(void)
{
    __typeof__(hipToyEdition) *edition = dlvsym(RTLD_DEFAULT, "hipToyEdition", *scenario_arguments);

    if (edition)
        edition(echo);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"integers", integers},
        {"doubles", doubles},
        {"variadic", variadic},
        {"structs", structs},
        {"vectors128", vectors128},
#ifdef __x86_64__
        {"vectors256", vectors256},
        {"vectors512", vectors512},
#endif
        {"indirect", indirect},
        {"new", linked_to_new},
        {"old", linked_to_old},
        {"version", by_version},
        {NULL, NULL},
    };

    require(argc > 1, "usage: arguments SCENARIO");
    const int status = scenario_run(scenarios, argv + 1);

    printf("echo=%s\n", echo);
    return status;
}
