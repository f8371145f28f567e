/* A library with nothing in it: the empty preload, and the smallest thing to load. */
typedef int nothing;
