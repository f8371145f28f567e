/* Prints all that a process without a runtime could notice of a preload. Builds for musl too. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void print_lines(const char *path, const char *part)
{
    FILE *file = fopen(path, "r");
    char line[1024];

    if (!file)
        return;
    while (fgets(line, sizeof line, file))
        if (strstr(line, part))
            fputs(line, stdout);
    fclose(file);
}

static void print_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");

    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        printf("descriptor %s\n", entry->d_name);
    closedir(folder);
}

int main(void)
{
    static const char *const facts[] = {"Umask:",  "Threads:", "SigPnd:",  "ShdPnd:",    "SigBlk:",
                                        "SigIgn:", "SigCgt:",  "Seccomp:", "NoNewPrivs:"};
    const int error = errno;

    printf("errno=%d\ndlerror=%d\n", error, dlerror() != NULL);
    printf("secure=%lu\n", getauxval(AT_SECURE));
    printf("loaded=%d\n", dlopen("libm.so.6", RTLD_NOW) != NULL);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            puts(*entry);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        print_lines("/proc/self/status", facts[i]);
    print_lines("/proc/self/maps", " rwxp ");
    print_descriptors();
    return 0;
}
