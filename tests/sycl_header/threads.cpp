#include "accport.hpp"

/// Threads map one table and their own sums, on the ordinary queue and on queues of their own.
bool threads_agree()
{
    constexpr int count = 1000, rounds = 50;
    std::vector<int> table(count, 3);
    long sums[4] = {};
    const acc::data shared("threads", {acc::copyin("table", table.data(), count)});
    const auto work = [&](int id) {
        for (int round = 0; round < rounds; round++) {
            acc::region region("threads", {acc::present("table", table.data(), count), acc::copy("sum", &sums[id])},
                               id % 2 ? acc::async(id) : acc::synchronous);
            const int *values = region.device(table.data());
            const auto total = region.reduction(region.device(&sums[id]), sycl::plus<>());
            region.parallel_for(acc::items(count), [=](sycl::nd_item<1> item) {
                long sum = 0;
                for (long i = item.get_global_id(0); i < count; i += item.get_global_range(0))
                    sum += values[i];
                total.combine(item, sum);
            });
        }
        acc::wait(id);
    };
    std::vector<std::thread> threads;
    for (int id = 0; id < 4; id++)
        threads.emplace_back(work, id);
    for (std::thread &thread : threads)
        thread.join();
    return std::count(sums, sums + 4, 3 * count * rounds) == 4;
}
