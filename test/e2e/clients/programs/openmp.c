/* openmp CASE: an OpenMP program on HIP. It prints the GPU of each allocation, in order. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "gpu.h"

static void allocate_in_team(int size)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(size) default(none) shared(size)
    for (int i = 0; i < size; i++) {
        int physical = gpu_allocate();
#pragma omp ordered
        printf("%d\n", physical);
    }
}

static void no_selection(void)
{
    allocate_in_team(3);
}

/* The second region relies on the team's threads keeping their devices. */
static void thread_for_each_gpu(void)
{
    int count = gpu_count();

#pragma omp parallel num_threads(count) default(none)
    gpu_select(omp_get_thread_num());
    allocate_in_team(count);
}

static void probe_then_work_on_0(void)
{
    for (int logical = 0; logical < gpu_count(); logical++)
        gpu_select(logical);
    gpu_select(0);
#pragma omp parallel num_threads(3) default(none)
    gpu_select(0);
    allocate_in_team(3);
}

static void main_selects(void)
{
    gpu_select(1);
    allocate_in_team(3);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"no-selection", no_selection},
        {"thread-for-each-gpu", thread_for_each_gpu},
        {"probe-then-work-on-0", probe_then_work_on_0},
        {"main-selects", main_selects},
    };

    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(words[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    fputs("usage: openmp CASE\n", stderr);
    return 2;
}
