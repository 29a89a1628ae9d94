# Machine code for every major architecture, and PTX for those to come.
set(helper_image ${CMAKE_CURRENT_BINARY_DIR}/helper_kernels.fatbin)
add_custom_command(OUTPUT ${helper_image}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 -arch=all-major -I.. -ccbin ${CMAKE_CXX_COMPILER}
          $<$<BOOL:${LAUNCHTUNE_WERROR}>:-Werror=all-warnings> helper_kernels.cu -o ${helper_image}
  DEPENDS helper_kernels.cu elements.h tasks.h ../base/buffer_kinds.h ../base/scalar.h ../base/scalar_bits.h
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Compiling the worker's own kernels"
  COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(helpers.cpp PROPERTIES
  OBJECT_DEPENDS ${helper_image} COMPILE_DEFINITIONS LAUNCHTUNE_HELPER_IMAGE="${helper_image}")

launchtune_library(metrics metric_config.cpp)
target_link_libraries(launchtune_metrics PUBLIC launchtune_base launchtune::cupti)

launchtune_program(launchtune-worker
  buffers.cpp checker.cpp discovery.cpp driver.cpp helpers.cpp launcher.cpp monitor.cpp profiler.cpp timer.cpp
  user_kernel.cpp worker_main.cpp)
target_link_libraries(launchtune-worker PRIVATE launchtune_metrics launchtune_protocol launchtune::driver ${CMAKE_DL_LIBS})
# CUPTI loads its own libraries at run time. DT_RPATH, unlike DT_RUNPATH, also serves that search.
target_link_options(launchtune-worker PRIVATE LINKER:--disable-new-dtags)
