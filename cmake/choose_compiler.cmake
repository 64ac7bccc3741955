# Included before project(). The kernels use the vector types of GCC and Clang, which Microsoft's
# compiler lacks, so on Windows this picks clang-cl unless the user has chosen a compiler.

# The leading space keeps CMake from breaking the message into lines.
function(leapwise_needs what)
  message(FATAL_ERROR " leapwise needs ${what}")
endfunction()

if(CMAKE_HOST_WIN32)
  set(leapwise_compiler "Clang 19 or later: install Visual Studio Build Tools 2022 or later, \
with \"Desktop development with C++\" and its option \"C++ Clang tools for Windows\"")
elseif(CMAKE_HOST_APPLE)
  set(leapwise_compiler "Apple's command line tools, version 16 or later: \
run `xcode-select --install`, or update them in Software Update")
else()
  set(leapwise_compiler "GCC 12 or Clang 16, or later: \
install one, as with `apt install g++`, and name it in CXX if it is not the default")
endif()

if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR CMAKE_GENERATOR_TOOLSET)
  return()
endif()

cmake_path(SET installer "$ENV{ProgramFiles\(x86\)}/Microsoft Visual Studio/Installer")
if(CMAKE_GENERATOR MATCHES "^Visual Studio ([0-9]+)")
  # These generators ignore CXX. Of several copies of Visual Studio, one with Clang is wanted.
  find_program(LEAPWISE_VSWHERE vswhere HINTS "${installer}")
  execute_process(
    COMMAND "${LEAPWISE_VSWHERE}" -latest -prerelease -products * -utf8 -property installationPath
      -version "[${CMAKE_MATCH_1}.0,${CMAKE_MATCH_1}.999]"
      -requires Microsoft.VisualStudio.Component.VC.Llvm.ClangToolset
    OUTPUT_VARIABLE studio OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT studio)
    leapwise_needs("${leapwise_compiler}")
  endif()
  if(NOT CMAKE_GENERATOR_INSTANCE)
    string(REPLACE "\\" "/" studio "${studio}")
    set(CMAKE_GENERATOR_INSTANCE "${studio}" CACHE INTERNAL "")
  endif()
  set(CMAKE_GENERATOR_TOOLSET ClangCL CACHE INTERNAL "")
elseif(CMAKE_HOST_WIN32 AND "$ENV{CXX}" MATCHES "^(cl|cl\\.exe)?$")
  # As in a developer's prompt or in conda, with Ninja or NMake, or where nothing is installed.
  find_program(LEAPWISE_CLANG_CL clang-cl
    HINTS "$ENV{VCINSTALLDIR}/Tools/Llvm/x64/bin" "$ENV{ProgramFiles}/LLVM/bin")
  if(NOT LEAPWISE_CLANG_CL)
    leapwise_needs("${leapwise_compiler}")
  endif()
  set(CMAKE_CXX_COMPILER "${LEAPWISE_CLANG_CL}")
elseif(NOT CMAKE_HOST_WIN32)
  # A build by pip comes with CXX set to the compiler that built Python, which may be absent.
  separate_arguments(names UNIX_COMMAND "$ENV{CXX}")
  if(names)
    list(GET names 0 names)
  else()
    set(names c++ g++ clang++)
  endif()
  find_program(LEAPWISE_FOUND_COMPILER NAMES ${names})
  set(is_missing FALSE)
  if(CMAKE_HOST_APPLE AND LEAPWISE_FOUND_COMPILER MATCHES "^/usr/bin/")
    # These exist without the tools, and then only offer to install them.
    execute_process(COMMAND xcode-select -p RESULT_VARIABLE is_missing OUTPUT_QUIET ERROR_QUIET)
  endif()
  if(NOT LEAPWISE_FOUND_COMPILER OR is_missing)
    leapwise_needs("${leapwise_compiler}")
  endif()
endif()
