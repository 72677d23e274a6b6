/* No device has 64 TiB. `create` reads none of the host's memory (warnings allowed). */
// fails: out_of_memory.c:9
// fails: out of device memory
// fails: values

int main(void)
{
    static char first, *values = &first;
#pragma acc enter data create(values[0:1L << 46])
    return 0;
}
