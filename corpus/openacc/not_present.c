/* A run-time error names the directive and the section (warnings allowed). */
// fails: not_present.c:10
// fails: `values
// fails: [2:5]
// fails: is not present on the device

int main(void)
{
    int values[10] = {0};
#pragma acc update device(values[2:5])
    return 0;
}
