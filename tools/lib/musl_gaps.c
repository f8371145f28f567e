/* What the packaged command's static libraries take from glibc, and musl does not have. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_room(size_t needed, size_t room)
{
    if (needed > room)
        abort();
}

int __vsnprintf_chk(char *out, size_t size, int flag, size_t room, const char *format,
                    va_list arguments)
{
    (void)flag;
    require_room(size, room);
    return vsnprintf(out, size, format, arguments);
}

int __snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = __vsnprintf_chk(out, size, flag, room, format, arguments);
    va_end(arguments);
    return length;
}

int __sprintf_chk(char *out, int flag, size_t room, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = __vsnprintf_chk(out, room, flag, room, format, arguments);
    va_end(arguments);
    require_room((size_t)length + 1, room);
    return length;
}

char *__strncpy_chk(char *out, const char *text, size_t size, size_t room)
{
    require_room(size, room);
    return strncpy(out, text, size);
}

void *rawmemchr(const void *memory, int byte)
{
    const unsigned char *at = memory;

    while (*at != (unsigned char)byte)
        at++;
    return (void *)at;
}

/* The linker removes every call from an executable, but would still ask for glibc's loader. */
void *__tls_get_addr(void *index)
{
    (void)index;
    abort();
}
