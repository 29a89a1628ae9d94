launchtune_library(compile
  binary.cpp build_queue.cpp cache.cpp compiler.cpp cubin.cpp elf.cpp names.cpp ptxas_log.cpp source_scan.cpp
  toolchain.cpp user_text.cpp)
target_link_libraries(launchtune_compile PUBLIC launchtune_record launchtune_spec)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
target_compile_definitions(launchtune_compile
  PUBLIC LAUNCHTUNE_VERSION="${PROJECT_VERSION}"
  PRIVATE LAUNCHTUNE_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" LAUNCHTUNE_CUDA_INCLUDE="${cuda_include}")

launchtune_program(launchtune-nvrtc nvrtc_main.cpp)
target_link_libraries(launchtune-nvrtc PRIVATE launchtune::nvrtc ${CMAKE_DL_LIBS})
# NVRTC loads its built-ins at run time. DT_RPATH, unlike DT_RUNPATH, also serves that search.
target_link_options(launchtune-nvrtc PRIVATE LINKER:--disable-new-dtags)
