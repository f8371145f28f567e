/* The command processor: a thread for each queue, which retires packets without running them. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "internal.h"

enum {
    QUEUE_LIMIT = 1024,
    PACKET_TYPE_MASK = 0xff,
    PACKET_EMPTY = 1,
};

struct signal {
    int64_t kind;
    _Atomic int64_t value;
};

/** What all packets of HSA's queueing language have in common. */
struct packet {
    _Atomic uint16_t header;
    char body[54];
    struct signal *completion;
};

static struct queue {
    struct packet *ring;
    _Atomic uint64_t *read_index;
    pthread_t thread;
    uint32_t length;
    atomic_bool running;
} queues[QUEUE_LIMIT];

static void *retire_packets(void *argument)
{
    struct queue *queue = argument;

    while (queue->running) {
        struct packet *packet = &queue->ring[*queue->read_index % queue->length];

        if ((packet->header & PACKET_TYPE_MASK) == PACKET_EMPTY) {
            usleep(500);
            continue;
        }
        struct signal *completion = packet->completion;
        packet->header = PACKET_EMPTY;
        ++*queue->read_index;
        if (completion)
            completion->value--;
    }
    return NULL;
}

int queue_create(struct kfd_ioctl_create_queue_args *request)
{
    static atomic_uint created;

    request->queue_id = created++;
    request->doorbell_offset = 0;
    if (request->queue_id >= QUEUE_LIMIT)
        return -ENOMEM;
    if (request->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
        return 0;

    struct queue *queue = &queues[request->queue_id];
    queue->ring = (void *)(uintptr_t)request->ring_base_address;
    queue->read_index = (void *)(uintptr_t)request->read_pointer_address;
    queue->length = request->ring_size / sizeof(struct packet);
    queue->running = true;
    return -pthread_create(&queue->thread, NULL, retire_packets, queue);
}

void queue_destroy(const struct kfd_ioctl_destroy_queue_args *request)
{
    struct queue *queue = &queues[request->queue_id % QUEUE_LIMIT];

    if (atomic_exchange(&queue->running, false))
        pthread_join(queue->thread, NULL);
}
