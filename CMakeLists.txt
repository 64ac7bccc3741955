cmake_minimum_required(VERSION 3.21)
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)  # first, or Windows would choose Debug
endif()
include(cmake/choose_compiler.cmake)
project(leapwise LANGUAGES CXX)
include(cmake/check_compiler.cmake)

option(LEAPWISE_PYTHON "Build the Python extension" OFF)
option(LEAPWISE_TESTS "Build the C++ tests" OFF)
# On Windows and macOS, OpenMP is a library that may be absent when the module is loaded, and that
# ends the process if another package has brought a second copy.
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(LEAPWISE_OPENMP "Take the default number of threads from OpenMP, if it is there" ${on_linux})
option(LEAPWISE_WERROR "Treat warnings as errors" OFF)
set(LEAPWISE_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
set(LEAPWISE_SOLE_TARGET "" CACHE STRING
  "For a quicker build that runs only on some processors: baseline, avx2 or avx512")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# No -march=native and no -ffast-math: one breaks other machines, the other the host process.
add_library(leapwise_settings INTERFACE)
target_include_directories(leapwise_settings INTERFACE cpp)
set(warnings -Wall -Wextra)
set(arithmetic -fno-math-errno -ffp-contract=fast)
if(MSVC)  # clang-cl, which takes Microsoft's options, and to which -Wall means every warning
  set(warnings /W4)
  list(TRANSFORM arithmetic PREPEND /clang:)
endif()
target_compile_options(leapwise_settings INTERFACE
  ${warnings} -Wshadow ${arithmetic} $<$<BOOL:${LEAPWISE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")  # a region of simd/region.hpp may hold only types
  target_compile_options(leapwise_settings INTERFACE -Wno-pragma-clang-attribute)
endif()
if(WIN32)
  target_compile_definitions(leapwise_settings INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN)
endif()
if(CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
  # The first allows getenv. Without the second, locking a mutex crashes if another package has
  # loaded an older copy of Microsoft's C++ library.
  target_compile_definitions(leapwise_settings INTERFACE
    _CRT_SECURE_NO_WARNINGS _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
endif()
if(LEAPWISE_SANITIZE)
  target_compile_options(leapwise_settings INTERFACE
    -fsanitize=${LEAPWISE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(leapwise_settings INTERFACE -fsanitize=${LEAPWISE_SANITIZE})
  # This halves the time to compile. Checks of addresses become calls, and they stand in for the
  # other sanitizer's checks of pointers.
  if(LEAPWISE_SANITIZE MATCHES "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(leapwise_settings INTERFACE -fno-sanitize=null,object-size,pointer-overflow,vptr
      --param=asan-instrumentation-with-call-threshold=0)
  endif()
endif()
find_package(Threads REQUIRED)
target_link_libraries(leapwise_settings INTERFACE Threads::Threads)
if(LEAPWISE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(leapwise_settings INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()

# Much of a file's time goes to the standard headers. So they are precompiled, and the plain files
# of each folder are compiled as one unit, in which private names must differ. A compiler cache
# saves more than either, and works best with neither.
set(joins_files ON)
set(shares_headers ON)
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(joins_files OFF)
  set(shares_headers OFF)
elseif(MSVC)  # to share one, CMake copies files that only Microsoft's own compiler writes
  set(shares_headers OFF)
endif()
set(standard_headers <algorithm> <atomic> <cmath> <condition_variable> <functional> <map> <memory>
  <mutex> <numeric> <optional> <random> <ranges> <span> <stdexcept> <string> <vector>)
# The compiler is asked, since a Mac may build for the other processor, or for both at once.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" LEAPWISE_FOR_X86_64)
if(LEAPWISE_FOR_X86_64)
  set(targets baseline avx2 avx512)
  list(APPEND standard_headers <immintrin.h>)
else()
  set(LEAPWISE_SOLE_TARGET baseline)
endif()
if(LEAPWISE_SOLE_TARGET)
  set(targets ${LEAPWISE_SOLE_TARGET})
  set(sole_target LEAPWISE_SOLE_TARGET=${LEAPWISE_SOLE_TARGET})
  target_compile_definitions(leapwise_settings INTERFACE ${sole_target})
endif()

file(GLOB sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "cpp/(bindings|tests)/[^/]*$")
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "\\.simd\\.cpp$")
list(REMOVE_ITEM sources ${kernels})
add_library(leapwise_core STATIC ${sources})
add_library(leapwise::core ALIAS leapwise_core)
target_link_libraries(leapwise_core PRIVATE leapwise_settings)  # a host keeps its own flags
target_include_directories(leapwise_core INTERFACE cpp)
target_compile_definitions(leapwise_core INTERFACE ${sole_target})
target_compile_features(leapwise_core INTERFACE cxx_std_20)
if(shares_headers)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(leapwise_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(leapwise_headers PRIVATE leapwise_settings)
  target_precompile_headers(leapwise_headers PRIVATE ${standard_headers})
  target_precompile_headers(leapwise_core REUSE_FROM leapwise_headers)
endif()
if(joins_files)
  set_target_properties(leapwise_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(file ${sources})
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" folder ${file})
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endif()

# Each *.simd.cpp is compiled once for every target: see cpp/simd/region.hpp.
foreach(target ${targets})
  string(TOUPPER ${target} name)
  add_library(leapwise_kernels_${target} OBJECT ${kernels})
  target_compile_definitions(leapwise_kernels_${target} PRIVATE LEAPWISE_${name})
  target_link_libraries(leapwise_kernels_${target} PRIVATE leapwise_settings)
  target_sources(leapwise_core PRIVATE $<TARGET_OBJECTS:leapwise_kernels_${target}>)
  if(shares_headers)
    target_precompile_headers(leapwise_kernels_${target} REUSE_FROM leapwise_headers)
  endif()
endforeach()

if(LEAPWISE_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_compile_options(_core PRIVATE -O1)  # glue only, and half of the build's time at -O3
  # Each unit expands much the same templates of pybind11, so the files are compiled as just two.
  # The private names within a unit must differ.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP first)
  list(FILTER bindings INCLUDE REGEX "/(average|glm|module)[^/]*$")
  set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP second)
  target_link_libraries(_core PRIVATE leapwise_core leapwise_settings)
  install(TARGETS _core DESTINATION leapwise)
endif()

if(LEAPWISE_TESTS)
  enable_testing()
  file(GLOB tests CONFIGURE_DEPENDS cpp/tests/test_*.cpp examples/*.cpp)
  foreach(file ${tests})
    get_filename_component(name ${file} NAME_WE)
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE leapwise_core leapwise_settings)
    target_compile_options(${name} PRIVATE -O1)  # compiling a test takes longer than running it
    add_test(NAME ${name} COMMAND ${name})
    # The examples do without the precompiled headers, as a host does.
    if(NOT shares_headers OR NOT name MATCHES "^test_")
      continue()
    elseif(DEFINED first_test)
      target_precompile_headers(${name} REUSE_FROM ${first_test})
    else()
      set(first_test ${name})
      target_precompile_headers(${name} PRIVATE ${standard_headers})
    endif()
  endforeach()
endif()
