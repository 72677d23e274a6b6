#include <openacc.h>

int is_present_from_c(void *host, size_t size)
{
    return acc_is_present(host, size);
}
