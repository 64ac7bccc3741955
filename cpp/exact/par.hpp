#pragma once
#include <cstdlib>
#if __has_include("tuning.on")
#define PAR(name, value)                                                        \
  ([] {                                                                         \
    static const double x__ =                                                   \
        std::getenv("P_" #name) ? std::atof(std::getenv("P_" #name)) : (value); \
    return x__;                                                                 \
  }())
#else
#define PAR(name, value) (value)
#endif
