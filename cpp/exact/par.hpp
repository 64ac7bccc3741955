#pragma once
#include <cstdlib>
#ifdef TUNING
#define PAR(name, value)                                                        \
  ([] {                                                                         \
    static const double x =                                                     \
        std::getenv("P_" #name) ? std::atof(std::getenv("P_" #name)) : (value); \
    return x;                                                                   \
  }())
#else
#define PAR(name, value) (value)
#endif
