#include "shim/report/lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;

void environ_lock(void)
{
    if (depth++ == 0)
        pthread_mutex_lock(&mutex);
}

void environ_unlock(void)
{
    if (depth == 1)
        pthread_mutex_unlock(&mutex);
    depth--;
}

void lock_note_fork(void)
{
    if (!depth)
        mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
