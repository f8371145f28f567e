/* Built as a small library and a small program, which seed the fuzzing of ELF files. */
const char *const specimen_texts[] = {
    "libcuda.so.1",
    "CUDA driver version is insufficient for CUDA runtime version",
};

int hipGetDeviceCount(void)
{
    return 0;
}

int hipSetDevice(void)
{
    return 0;
}

int main(void)
{
    return 0;
}
