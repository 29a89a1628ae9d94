cmake_minimum_required(VERSION 3.25)
project(launchtune VERSION 0.1.0 LANGUAGES CXX)

option(LAUNCHTUNE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LAUNCHTUNE_WERROR "Treat compiler warnings as errors" OFF)
option(LAUNCHTUNE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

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

foreach(folder base stats record analysis report spec protocol space compile device sweep cli)
  add_subdirectory(autotuner/${folder})
endforeach()
