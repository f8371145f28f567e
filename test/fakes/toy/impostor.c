/* No runtime, though it defines the names that a runtime is known by. */
int hipGetDeviceCount = 8;
int hipSetDevice = 3;
int hipGetDevice = 5;
