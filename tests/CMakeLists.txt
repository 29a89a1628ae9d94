find_package(GTest REQUIRED)
include(GoogleTest)

launchtune_library(scripted support/scripted_device.cpp)
target_include_directories(launchtune_scripted PUBLIC .)

# The rest is compiled without optimisation, which halves its build time.
add_compile_options(-O0)
include_directories(.)

# launchtune finds its worker beside itself, so a copy of it in this folder runs the scripted one.
set(scripted_folder ${CMAKE_CURRENT_BINARY_DIR}/scripted)
launchtune_program(scripted_worker support/scripted_worker.cpp)
target_link_libraries(scripted_worker PRIVATE launchtune_protocol launchtune_scripted)
set_target_properties(scripted_worker PROPERTIES OUTPUT_NAME launchtune-worker RUNTIME_OUTPUT_DIRECTORY ${scripted_folder})
add_custom_target(scripted_launchtune
  ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:launchtune> $<TARGET_FILE:launchtune-nvrtc> ${scripted_folder}
  DEPENDS launchtune scripted_worker VERBATIM)

launchtune_library(testing support/project.cpp)
target_link_libraries(launchtune_testing PUBLIC launchtune_record GTest::gmock_main)
target_compile_definitions(launchtune_testing PUBLIC
  LAUNCHTUNE_PROGRAM="$<TARGET_FILE:launchtune>"
  LAUNCHTUNE_SCRIPTED_PROGRAM="${scripted_folder}/launchtune"
  LAUNCHTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  LAUNCHTUNE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")

launchtune_program(cpu_tests
  cpu/analysis_test.cpp cpu/cache_test.cpp cpu/calculator_test.cpp cpu/cli_test.cpp cpu/config_test.cpp
  cpu/device_rules_test.cpp cpu/diagnosis_test.cpp cpu/expression_test.cpp cpu/ladder_test.cpp cpu/occupancy_test.cpp
  cpu/plan_test.cpp cpu/race_test.cpp cpu/recovery_test.cpp cpu/report_test.cpp cpu/scaling_test.cpp
  cpu/statistics_test.cpp)
target_link_libraries(cpu_tests PRIVATE
  launchtune_metrics launchtune_report launchtune_scripted launchtune_sweep launchtune_testing)
target_link_options(cpu_tests PRIVATE LINKER:--disable-new-dtags)
add_dependencies(cpu_tests scripted_launchtune)
gtest_discover_tests(cpu_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS cpu TIMEOUT 300)

# It exits 77 where there is no Chromium.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME HtmlReport COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/browser/report_test.py)
  set_tests_properties(HtmlReport PROPERTIES
    ENVIRONMENT LAUNCHTUNE=$<TARGET_FILE:launchtune> LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()

launchtune_program(gpu_tests gpu/explanation_test.cpp gpu/faults_test.cpp gpu/features_test.cpp)
target_link_libraries(gpu_tests PRIVATE launchtune_testing)
add_dependencies(gpu_tests launchtune)
gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS gpu RESOURCE_LOCK gpu TIMEOUT 300)
