find_package(Threads REQUIRED)
find_package(CUDAToolkit 12.4 REQUIRED)
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)
find_package(yaml-cpp REQUIRED)

# yaml-cpp 0.7 has no namespaced target.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()

# nvcc looks for its tools beside the name that it is called by, and CMake may find conda's link.
file(REAL_PATH "${CUDAToolkit_NVCC_EXECUTABLE}" real_nvcc)
if(IS_SYMLINK "${CUDAToolkit_NVCC_EXECUTABLE}" AND real_nvcc MATCHES "/nvcc$")
  set(CUDAToolkit_NVCC_EXECUTABLE "${real_nvcc}")
endif()

# NVIDIA's installers, its wheels, its HPC SDK, conda and Debian each lay a toolkit out differently,
# and FindCUDAToolkit misses some. compile/toolkit.cpp searches the same places at run time.
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
file(GLOB cuda_targets ${cuda_root}/targets/*-linux)
set(cuda_roots ${cuda_targets} ${cuda_root} ${CUDAToolkit_TARGET_DIR} ${cuda_root}/extras/CUPTI
  ${cuda_root}/../cuda)

# Sets LAUNCHTUNE_<name>_INCLUDE and LAUNCHTUNE_<name>_LIBRARY. A wheel has only the library's
# versioned name.
function(launchtune_find_cuda name header)
  find_path(LAUNCHTUNE_${name}_INCLUDE ${header} ${ARGN}
    HINTS ${cuda_roots} ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include
      NO_SYSTEM_ENVIRONMENT_PATH)
  find_library(LAUNCHTUNE_${name}_LIBRARY lib${name}.so.${CUDAToolkit_VERSION_MAJOR} ${ARGN}
    HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
endfunction()

launchtune_find_cuda(nvrtc nvrtc.h REQUIRED)
cmake_path(GET LAUNCHTUNE_nvrtc_LIBRARY PARENT_PATH nvrtc_folder)

set(cupti_folder "")
if(LAUNCHTUNE_CUPTI)
  launchtune_find_cuda(cupti cupti_range_profiler.h)
  if(LAUNCHTUNE_cupti_INCLUDE AND LAUNCHTUNE_cupti_LIBRARY)
    cmake_path(GET LAUNCHTUNE_cupti_LIBRARY PARENT_PATH cupti_folder)
  endif()
endif()
if(NOT cupti_folder)
  message(WARNING
    "launchtune is built without CUPTI. Times, output checks and rankings are the same, but runs "
    "have no achieved occupancy, ladder steps stay unconfirmed, and the diagnosis finds only the "
    "causes that need no counters. To have them, install CUPTI 12.6 or newer, or set "
    "LAUNCHTUNE_cupti_INCLUDE and LAUNCHTUNE_cupti_LIBRARY.")
endif()
