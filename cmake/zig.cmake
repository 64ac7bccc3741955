# A toolchain for scripts/cross: Zig's Clang, which carries the headers and libraries of every system.
# The script writes the programs named here into the folder CROSS_TOOLS, for one of Zig's targets.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CROSS_TOOLS)
set(CMAKE_CXX_COMPILER ${CROSS_TOOLS}/c++)
set(CMAKE_AR ${CROSS_TOOLS}/ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${CROSS_TOOLS}/ranlib CACHE FILEPATH "")
set(CMAKE_RC_COMPILER ${CROSS_TOOLS}/rc)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)

get_filename_component(target ${CROSS_TOOLS} NAME)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${target})
if(target MATCHES windows)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_CROSSCOMPILING_EMULATOR wine)
elseif(target MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL true)  # CMake insists on one, and nothing here needs it
else()
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR})
endif()
