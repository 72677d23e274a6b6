// For ports made with `--managed`: maps what a region can reach on the heap.
#pragma once

#include <cstdlib>

#include "../accport_managed.h"
#include "data.hpp"

namespace acc {

/// The mappings last as long as this object.
class reached {
public:
    reached(const char *position, accport_reached all) : construct(position, synchronous)
    {
        std::vector<mapping> clauses;
        for (long k = 0; k < all.count && !construct.owner.is_host; k++) {
            const accport_root &memory = all.pieces[k].memory;
            const auto &clause = all.pieces[k].holder ? attach : memory.is_written ? copy : copyin;
            clauses.push_back(clause(memory.name, memory.base, section(memory.offset, memory.bytes)).inferred());
            clauses.back().holder = all.pieces[k].holder;
        }
        std::free(all.pieces);
        entered = detail::cut(clauses);
        construct.run([&](detail::table &present) { present.enter(entered, &detail::block::structured); });
    }
    reached(const reached &) = delete;
    reached &operator=(const reached &) = delete;

    ~reached()
    {
        construct.run([&](detail::table &present) { present.leave(entered); });
        construct.end();
    }

private:
    detail::directive construct;
    detail::pieces entered;
};

} // namespace acc
