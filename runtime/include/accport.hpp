// OpenACC's data environment, queues and library on standard SYCL 2020 with USM. There is nothing to link.
//
//   accport/device.hpp   devices, their queues and memory, run-time errors and ACCPORT_PROFILE
//   accport/clauses.hpp  acc::copyin and the other data clauses
//   accport/present.hpp  the present table
//   accport/data.hpp     acc::data, acc::update and the other data directives
//   accport/region.hpp   acc::region: compute constructs, launch shapes and reductions across work-groups
//   accport/kernel.hpp   variable-length arrays, atomics and collectives for kernels
//   accport/managed.hpp  the heap, for ports made with `--managed`, which include it themselves
//   accport/messages.hpp `printf` and `assert` for kernels
//   accport/numbers.hpp  `_Complex` and `long double` for kernels
//   accport/library.hpp  the acc_* routines of openacc.h
#ifndef ACCPORT_HPP
#define ACCPORT_HPP

#ifndef _OPENACC
#define _OPENACC 202211
#endif

#include "accport/hide_macros.hpp"

#include "accport/data.hpp"
#include "accport/library.hpp"
#include "accport/numbers.hpp"
#include "accport/region.hpp"

ACC_HIDDEN_MACROS(pop_macro)

// The -D flags of the translation, which SYCL's own headers must not see.
#ifdef ACCPORT_MACROS
#include "accport_macros.h"
#endif

#endif
