#include "scenario.h"

int main(int argc, char **argv)
{
    (void)argc;
    return linked_run(argv + 1);
}
