# cmake -B build && cmake --build build
# To choose the SYCL compiler, add -DCMAKE_CXX_COMPILER=icpx, acpp or clang++.
cmake_minimum_required(VERSION 3.16)

if(NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES "$ENV{ACCPORT_SYCL_CXX}" icpx acpp
    PATHS "$ENV{XDG_DATA_HOME}/accport/tools/bin" "$ENV{HOME}/.local/share/accport/tools/bin")
endif()
project(@NAME@ C CXX)

set(CMAKE_CXX_STANDARD 17)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

get_filename_component(sycl_compiler "${CMAKE_CXX_COMPILER}" NAME)
get_filename_component(sycl_prefix "${CMAKE_CXX_COMPILER}/../.." ABSOLUTE)
if(NOT sycl_compiler MATCHES "^acpp")
  string(APPEND CMAKE_CXX_FLAGS " -fsycl")
endif()
if(sycl_compiler MATCHES "^icpx")
  # By default icpx reorders floating-point arithmetic and replaces the C library's math functions.
  string(APPEND CMAKE_CXX_FLAGS " -fp-model=precise -no-intel-lib -Wno-vla-cxx-extension -Wno-recommended-option")
endif()
if(EXISTS "${sycl_prefix}/conda-meta")
  # Use the system's C library, as the C files do, and find the SYCL runtime without activating the environment.
  string(APPEND CMAKE_CXX_FLAGS " --sysroot=/")
  add_compile_options("-idirafter${sycl_prefix}/include")
  add_link_options("-L${sycl_prefix}/lib" "LINKER:--disable-new-dtags,-rpath,${sycl_prefix}/lib")
endif()

add_compile_options("-idirafter${PROJECT_SOURCE_DIR}")
