find_package(GTest REQUIRED)
include(GoogleTest)

launchtune_library(scripted SOURCES support/scripted_device.cpp)
target_include_directories(launchtune_scripted PUBLIC .)
target_link_libraries(launchtune_scripted PUBLIC launchtune_protocol)

# The rest is compiled without optimisation, which halves its build time.
add_compile_options(-O0)
include_directories(.)

# launchtune finds its worker beside itself, so a copy of it in this folder runs the scripted one.
set(scripted_folder ${CMAKE_CURRENT_BINARY_DIR}/scripted)
launchtune_program(scripted_worker PLAIN SOURCES support/scripted_worker.cpp)
target_link_libraries(scripted_worker PRIVATE launchtune_scripted launchtune_plan)
set_target_properties(scripted_worker PROPERTIES OUTPUT_NAME launchtune-worker
  RUNTIME_OUTPUT_DIRECTORY ${scripted_folder})
if(TARGET launchtune-capture)
  set(capture_library $<TARGET_FILE:launchtune-capture>)
endif()
add_custom_target(scripted_launchtune
  ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:launchtune> $<TARGET_FILE:launchtune-nvrtc>
  ${capture_library} ${scripted_folder}
  DEPENDS launchtune scripted_worker VERBATIM)

launchtune_program(scripted_program PLAIN SOURCES support/scripted_program.cpp
  support/scripted_launches.cpp)
target_link_libraries(scripted_program PRIVATE launchtune_plan)

launchtune_precompile(launchtune_testing_precompiled -O0 ../cmake/precompiled.h <gmock/gmock.h>)
target_link_libraries(launchtune_testing_precompiled PRIVATE GTest::gmock)
launchtune_library(testing SOURCES support/project.cpp)
target_link_libraries(launchtune_testing PUBLIC launchtune_results GTest::gmock_main)
target_compile_definitions(launchtune_testing PUBLIC
  LAUNCHTUNE_PROGRAM="$<TARGET_FILE:launchtune>"
  LAUNCHTUNE_SCRIPTED_PROGRAM="${scripted_folder}/launchtune"
  LAUNCHTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  LAUNCHTUNE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")

add_library(test_registrations MODULE support/registrations.cpp)
launchtune_options(test_registrations)
target_link_libraries(test_registrations PRIVATE launchtune::headers)

set(cpu_timeout 300)
if(LAUNCHTUNE_SANITIZE)
  set(cpu_timeout 900)  # the tests that start hundreds of processes are ten times slower
endif()

# A program for each folder of autotuner/. Its tests have the label cpu-FOLDER.
foreach(folder base results plan gpu measure tune project app)
  launchtune_program(cpu_${folder}_tests FOLDERS cpu/${folder})
  target_link_libraries(cpu_${folder}_tests PRIVATE
    launchtune_app launchtune_scripted launchtune_testing)
  target_compile_definitions(cpu_${folder}_tests PRIVATE
    LAUNCHTUNE_TEST_REGISTRATIONS="$<TARGET_FILE:test_registrations>"
    LAUNCHTUNE_SCRIPTED_CUDA_PROGRAM="$<TARGET_FILE:scripted_program>")
  add_dependencies(cpu_${folder}_tests scripted_launchtune scripted_program test_registrations)
  gtest_discover_tests(cpu_${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS cpu-${folder} TIMEOUT ${cpu_timeout})
endforeach()
target_sources(cpu_app_tests PRIVATE fuzz/targets.cpp)
if(LAUNCHTUNE_FUZZ)
  launchtune_program(fuzzer PLAIN FOLDERS fuzz)
  target_compile_definitions(fuzzer PRIVATE LAUNCHTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzzer PRIVATE launchtune_capture)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
if(cupti_folder)
  target_sources(cpu_project_tests PRIVATE cpu/project/cupti/capture_test.cpp
    cpu/project/cupti/launch_rule_test.cpp cpu/project/cupti/tune_test.cpp)
  target_sources(cpu_gpu_tests PRIVATE cpu/gpu/cupti/metrics_test.cpp)
  target_link_libraries(cpu_gpu_tests PRIVATE launchtune_metrics)
  # CUPTI loads its own libraries at run time. DT_RPATH, unlike DT_RUNPATH, also serves that search.
  target_link_options(cpu_gpu_tests PRIVATE LINKER:--disable-new-dtags,-rpath,${cupti_folder})
endif()

# Each exits 77 where what it needs is missing. scripts/test.sh puts their packages into
# build/python-tools.
find_program(python NAMES python3 HINTS ${PROJECT_SOURCE_DIR}/build/python-tools/bin NO_CACHE)
function(launchtune_python_test name label script)
  add_test(NAME ${name} COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set(environment LAUNCHTUNE=$<TARGET_FILE:launchtune> LAUNCHTUNE_BUILD=${PROJECT_BINARY_DIR}
    CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()
if(python)
  launchtune_python_test(HtmlReport browser browser/report_test.py)
  launchtune_python_test(Golden project project/golden_test.py)
  launchtune_python_test(ConfigSchema project project/schema_test.py)
  launchtune_python_test(Tarball project project/packaging_test.py Tarball)
  launchtune_python_test(FetchContent project project/packaging_test.py FetchContent)
  launchtune_python_test(Release project project/release_test.py Scripted)
  launchtune_python_test(Nightly project project/nightly_test.py)
  launchtune_python_test(Slurm project project/slurm_test.py)
  launchtune_python_test(ReleaseOnGpu gpu project/release_test.py OnGpu)
  set_tests_properties(FetchContent PROPERTIES COST 100)  # the longest goes first
  set_tests_properties(ReleaseOnGpu PROPERTIES RESOURCE_LOCK gpu)
endif()

launchtune_program(gpu_tests FOLDERS gpu)
target_link_libraries(gpu_tests PRIVATE launchtune_report launchtune_testing)
add_dependencies(gpu_tests launchtune)
gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS gpu
  RESOURCE_LOCK gpu TIMEOUT 300)

set(gpu_registrations ${CMAKE_CURRENT_BINARY_DIR}/gpu_registrations.so)
file(GLOB public_headers ${PROJECT_SOURCE_DIR}/autotuner/include/launchtune/*.h)
add_custom_command(OUTPUT ${gpu_registrations}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -shared -std=c++17 -arch=sm_75 -DREGISTER
    -I../autotuner/include
          -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler=-fPIC,-Wall
            $<$<BOOL:${LAUNCHTUNE_WERROR}>:-Werror=all-warnings>
          gpu/kernels/registered.cu -o ${gpu_registrations}
  DEPENDS gpu/kernels/registered.cu ${public_headers}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_EXPAND_LISTS VERBATIM)
target_sources(gpu_tests PRIVATE ${gpu_registrations})
set_source_files_properties(${gpu_registrations} PROPERTIES HEADER_FILE_ONLY ON)
target_compile_definitions(gpu_tests PRIVATE
  LAUNCHTUNE_GPU_REGISTRATIONS="${gpu_registrations}"
    LAUNCHTUNE_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
