find_package(Threads REQUIRED)
find_package(CUDAToolkit 13.0 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp REQUIRED)

# yaml-cpp 0.7 has no namespaced target.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()

# Toolkits from the installer, from wheels and from conda each lay these out differently, and FindCUDAToolkit misses some.
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
function(launchtune_import_cuda name header)
  set(roots ${cuda_root} ${CUDAToolkit_TARGET_DIR} ${cuda_root}/extras/CUPTI)
  find_path(LAUNCHTUNE_${name}_INCLUDE ${header} REQUIRED HINTS ${CUDAToolkit_INCLUDE_DIRS} ${roots} PATH_SUFFIXES include)
  find_library(LAUNCHTUNE_${name}_LIBRARY ${name} REQUIRED HINTS ${roots} PATH_SUFFIXES ${ARGN})
  add_library(launchtune::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(launchtune::${name} PROPERTIES
    IMPORTED_LOCATION ${LAUNCHTUNE_${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${LAUNCHTUNE_${name}_INCLUDE})
endfunction()
launchtune_import_cuda(nvrtc nvrtc.h lib lib64)
launchtune_import_cuda(cupti cupti_range_profiler.h lib lib64)

# The driver is linked through the toolkit's stub, by name, so that the stub's folder stays out of the run-time path.
find_path(LAUNCHTUNE_DRIVER_STUBS libcuda.so REQUIRED
  HINTS ${cuda_root} ${CUDAToolkit_TARGET_DIR} PATH_SUFFIXES lib64/stubs lib/stubs)
add_library(launchtune::driver INTERFACE IMPORTED GLOBAL)
target_link_libraries(launchtune::driver INTERFACE "-L${LAUNCHTUNE_DRIVER_STUBS}" -lcuda)
