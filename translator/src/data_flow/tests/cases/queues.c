// Asynchronous work.

int wrong_queue(void) {
    int a[8], b[8];
    #pragma acc parallel loop copyout(a) async(1)
    for (int i = 0; i < 8; i++) a[i] = i;
    #pragma acc parallel loop copyout(b) async(2)
    for (int i = 0; i < 8; i++) b[i] = i;
    #pragma acc wait(1)
    int first = a[0];
    return first + b[0]; //~ missing-wait
}

int chained(void) {
    int a[8], input[8] = {0};
    #pragma acc parallel loop copyout(a) copy(input) async(1)
    for (int i = 0; i < 8; i++) a[i] = input[i];
    int first = input[0];
    #pragma acc wait(1) async(2)
    #pragma acc wait(2)
    return first + a[0];
}

int reduction(void) {
    int sum = 0;
    #pragma acc parallel loop reduction(+:sum) async
    for (int i = 0; i < 8; i++) sum += i;
    return sum; //~ missing-wait
}

void overtaken(void) {
    int a[8];
    #pragma acc data copyout(a) //~ missing-wait
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < 8; i++) a[i] = i;
    }
}

int many_queues(int n) {
    int a[8];
    #pragma acc data copyout(a)
    {
        for (int queue = 0; queue < 8; queue++) {
            #pragma acc serial async(queue)
            a[queue] = n;
        }
        for (int queue = 0; queue < 8; queue++) {
            #pragma acc wait(queue)
        }
    }
    return a[0];
}
