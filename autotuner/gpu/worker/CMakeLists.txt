# Machine code for every major architecture, and PTX for those to come. Orin takes no other
# GPU's machine code. CUDA 12's all-major reaches back to GPUs that cannot add doubles
# atomically.
set(helper_targets -arch=all-major)
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  set(helper_targets -gencode=arch=compute_70,code=sm_70 -gencode=arch=compute_80,code=sm_80
                     -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND helper_targets -gencode=arch=compute_87,code=sm_87)
endif()
set(shared_headers elements.h buffer_kinds.h scalar.h scalar_bits.h variation.h address_range.h)
list(TRANSFORM shared_headers PREPEND ../../base/)

# Compiles NAME.cu to a file that `host` embeds.
function(launchtune_embed_kernels name host)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(OUTPUT ${image}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 ${helper_targets}
            -Wno-deprecated-gpu-targets -I../.. -ccbin ${CMAKE_CXX_COMPILER}
              $<$<BOOL:${LAUNCHTUNE_WERROR}>:-Werror=all-warnings>
            ${name}.cu -o ${image}
    DEPENDS ${name}.cu ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling the worker's ${name}.cu"
    COMMAND_EXPAND_LISTS VERBATIM)
  set_source_files_properties(${host} PROPERTIES
    OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS LAUNCHTUNE_IMAGE="${image}")
endfunction()
launchtune_embed_kernels(helper_kernels helpers.cpp tasks.h ${shared_headers})
launchtune_embed_kernels(heap_gauge context_limits.cpp)

# The worker links against a stand-in for the driver, which has every name in cuda.h: wheels come
# with no stub. Its folder is named in a flag, so that it stays out of the run-time path.
find_file(LAUNCHTUNE_DRIVER_HEADER cuda.h REQUIRED HINTS ${CUDAToolkit_INCLUDE_DIRS})
file(READ ${LAUNCHTUNE_DRIVER_HEADER} driver_header)
string(REGEX MATCHALL "[ (]cu[A-Z][A-Za-z0-9_]*" driver_names "${driver_header}")
list(TRANSFORM driver_names REPLACE "^[ (](.*)" "extern \"C\" void \\1() {}\n")
list(REMOVE_DUPLICATES driver_names)
list(JOIN driver_names "" driver_stub)
file(CONFIGURE OUTPUT driver_stub.cpp CONTENT "${driver_stub}")
add_library(launchtune_driver_stub SHARED ${CMAKE_CURRENT_BINARY_DIR}/driver_stub.cpp)
set_target_properties(launchtune_driver_stub PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stub
  CXX_VISIBILITY_PRESET default EXPORT_COMPILE_COMMANDS OFF)

launchtune_program(launchtune-worker PLAIN FOLDERS .)
add_dependencies(launchtune-worker launchtune_driver_stub)
# Lazy binding lets it start under a driver that lacks some calls, and say that this is too old.
target_link_options(launchtune-worker PRIVATE -L$<TARGET_FILE_DIR:launchtune_driver_stub>
  LINKER:-z,lazy)
target_link_libraries(launchtune-worker PRIVATE launchtune_protocol -lcuda ${CMAKE_DL_LIBS})

if(cupti_folder)
  launchtune_library(metrics PLAIN
    SOURCES counters/cupti_library.cpp counters/metric_config.cpp)
  target_include_directories(launchtune_metrics SYSTEM PUBLIC ${LAUNCHTUNE_cupti_INCLUDE})
  target_link_libraries(launchtune_metrics PUBLIC launchtune_base PRIVATE ${CMAKE_DL_LIBS})
  target_sources(launchtune-worker PRIVATE
    counters/cupti_counters.cpp counters/pm_sampler.cpp
    counters/pm_session.cpp counters/profiler.cpp)
  target_link_libraries(launchtune-worker PRIVATE launchtune_metrics)
else()
  target_sources(launchtune-worker PRIVATE counters/no_counters.cpp)
endif()
