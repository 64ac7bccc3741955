# Included after project(). It refuses a compiler that would fail later with pages of errors.

set(oldest_GNU 12)
set(oldest_Clang 16)
set(oldest_AppleClang 16)
if(CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
  set(oldest_Clang 19)  # earlier ones declare the AVX functions only if the whole file may use them
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC"
   OR (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")  # which misaligns AVX vectors on the stack
   OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  leapwise_needs("${leapwise_compiler} (found ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION})")
endif()
if(CMAKE_SIZEOF_VOID_P LESS 8)
  leapwise_needs("a 64-bit system: install a 64-bit Python")
endif()
