cmake_minimum_required(VERSION 3.25)
project(launchtune VERSION 0.1.0 LANGUAGES CXX)

option(LAUNCHTUNE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LAUNCHTUNE_INSTALL "Add the install rules and the package" ${PROJECT_IS_TOP_LEVEL})
option(LAUNCHTUNE_BUNDLE
  "Install the libraries that it links too, so that the tree can move to another machine" ON)
option(LAUNCHTUNE_CUPTI "Read the GPU's counters, if the toolkit has CUPTI" ON)
option(LAUNCHTUNE_UNITY "Compile each target's files as one, for a fast first build" ON)
option(LAUNCHTUNE_WERROR "Treat compiler warnings as errors" OFF)
option(LAUNCHTUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LAUNCHTUNE_FUZZ "Build the fuzzer, which needs Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Tuning.cmake)

# All that a registration library needs.
add_library(launchtune_headers INTERFACE)
add_library(launchtune::headers ALIAS launchtune_headers)
target_include_directories(launchtune_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/autotuner/include>)
target_compile_features(launchtune_headers INTERFACE cxx_std_17)

# -O1 compiles a quarter faster than -O2.
launchtune_precompile(launchtune_precompiled -O1 cmake/precompiled.h)
foreach(folder base results plan gpu measure tune project app cli)
  add_subdirectory(autotuner/${folder})
endforeach()

if(LAUNCHTUNE_INSTALL)
  include(cmake/Install.cmake)
endif()

if(LAUNCHTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
