launchtune_library(spec FOLDERS spec)
target_link_libraries(launchtune_spec PUBLIC launchtune_results PRIVATE yaml-cpp::yaml-cpp)

launchtune_library(plan FOLDERS . space compile)
target_link_libraries(launchtune_plan PUBLIC launchtune_spec PRIVATE ${CMAKE_DL_LIBS})
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
target_compile_definitions(launchtune_plan
  PUBLIC LAUNCHTUNE_VERSION="${PROJECT_VERSION}" LAUNCHTUNE_CUPTI_FOLDER="${cupti_folder}"
  PRIVATE LAUNCHTUNE_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" LAUNCHTUNE_CUDA_INCLUDE="${cuda_include}"
          LAUNCHTUNE_NVRTC_FOLDER="${nvrtc_folder}"
          LAUNCHTUNE_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})

# launchtune tells it where NVRTC is, so that both compilers come from one toolkit.
launchtune_program(launchtune-nvrtc PLAIN SOURCES nvrtc/main.cpp nvrtc/opened_files.cpp)
target_include_directories(launchtune-nvrtc PRIVATE ..)
target_include_directories(launchtune-nvrtc SYSTEM PRIVATE ${LAUNCHTUNE_nvrtc_INCLUDE})
target_link_libraries(launchtune-nvrtc PRIVATE ${LAUNCHTUNE_nvrtc_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(launchtune-nvrtc PROPERTIES SKIP_BUILD_RPATH ON)
