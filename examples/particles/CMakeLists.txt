# A project that tunes its kernels with launchtune and ships the winners. docs/release-guide.md
# walks through it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to build for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(particles LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(physics STATIC src/physics.cu)
target_include_directories(physics PUBLIC src)
target_compile_definitions(physics PRIVATE MODES=72)
target_compile_options(physics PRIVATE --use_fast_math)

add_executable(particles src/main.cu)
target_link_libraries(particles PRIVATE physics)

# What `launchtune export` wrote. It is committed, so the release build needs no launchtune.
if(EXISTS ${PROJECT_SOURCE_DIR}/tuned/tuned.cmake)
  include(tuned/tuned.cmake)
  launchtune_apply_tuned(physics)
endif()

find_package(launchtune QUIET)
if(launchtune_FOUND)
  launchtune_add_tuning(tune CONFIG tuning/tune.yaml RUN_DIR tuning/run REGISTRATIONS
    tuning/register.cu CHECK particles)
endif()
