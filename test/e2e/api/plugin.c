/* A plugin that uses the API while the loader's lock is held. See company.c. */
void in_constructor(void);

__attribute__((constructor)) static void start(void)
{
    in_constructor();
}
