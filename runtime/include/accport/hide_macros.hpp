// SYCL's headers use short names that C programs set on the command line, as in -DN=1000. This puts such macros
// aside, and accport.hpp brings them back when it ends.
#pragma once

#define ACC_PRAGMA(text) _Pragma(#text)
#define ACC_HIDDEN_MACROS(verb) \
    ACC_PRAGMA(verb("A")) ACC_PRAGMA(verb("B")) ACC_PRAGMA(verb("C")) ACC_PRAGMA(verb("D")) \
    ACC_PRAGMA(verb("E")) ACC_PRAGMA(verb("F")) ACC_PRAGMA(verb("G")) ACC_PRAGMA(verb("H")) \
    ACC_PRAGMA(verb("I")) ACC_PRAGMA(verb("J")) ACC_PRAGMA(verb("K")) ACC_PRAGMA(verb("L")) \
    ACC_PRAGMA(verb("M")) ACC_PRAGMA(verb("N")) ACC_PRAGMA(verb("O")) ACC_PRAGMA(verb("P")) \
    ACC_PRAGMA(verb("Q")) ACC_PRAGMA(verb("R")) ACC_PRAGMA(verb("S")) ACC_PRAGMA(verb("T")) \
    ACC_PRAGMA(verb("U")) ACC_PRAGMA(verb("V")) ACC_PRAGMA(verb("W")) ACC_PRAGMA(verb("X")) \
    ACC_PRAGMA(verb("Y")) ACC_PRAGMA(verb("Z")) ACC_PRAGMA(verb("N1")) ACC_PRAGMA(verb("N2")) \
    ACC_PRAGMA(verb("N3")) ACC_PRAGMA(verb("T0")) ACC_PRAGMA(verb("T1")) ACC_PRAGMA(verb("T2")) \
    ACC_PRAGMA(verb("T3")) ACC_PRAGMA(verb("T4")) ACC_PRAGMA(verb("T5")) ACC_PRAGMA(verb("ID")) \
    ACC_PRAGMA(verb("min")) ACC_PRAGMA(verb("max"))

ACC_HIDDEN_MACROS(push_macro)
#undef A
#undef B
#undef C
#undef D
#undef E
#undef F
#undef G
#undef H
#undef I
#undef J
#undef K
#undef L
#undef M
#undef N
#undef O
#undef P
#undef Q
#undef R
#undef S
#undef T
#undef U
#undef V
#undef W
#undef X
#undef Y
#undef Z
#undef N1
#undef N2
#undef N3
#undef T0
#undef T1
#undef T2
#undef T3
#undef T4
#undef T5
#undef ID
#undef min
#undef max
