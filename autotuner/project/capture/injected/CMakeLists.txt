if(NOT cupti_folder)
  return()
endif()

# It shares a process with the user's program and that program's libraries. So it exports one name,
# links nothing of launchtune's, and brings its own C++ library where it can: a Python environment
# may have loaded an older one.
add_library(launchtune-capture MODULE
  cupti.cpp divided_graph.cpp graphs.cpp images.cpp injection.cpp launch_call.cpp ledger.cpp
  requests.cpp subscription.cpp swapped_code.cpp swapper.cpp textures.cpp tracing.cpp watcher.cpp)
launchtune_options(launchtune-capture)
set_target_properties(launchtune-capture PROPERTIES
  UNITY_BUILD ${LAUNCHTUNE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_target_properties(launchtune-capture PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(launchtune-capture SYSTEM PRIVATE ${LAUNCHTUNE_cupti_INCLUDE})
target_compile_options(launchtune-capture PRIVATE -fno-sanitize=all)
add_dependencies(launchtune-capture launchtune_driver_stub)
target_link_options(launchtune-capture PRIVATE -fno-sanitize=all
  -L$<TARGET_FILE_DIR:launchtune_driver_stub>
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete,-z,lazy)
target_link_libraries(launchtune-capture PRIVATE nlohmann_json::nlohmann_json Threads::Threads
  -lcuda ${CMAKE_DL_LIBS})
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ LAUNCHTUNE_HAS_STATIC_CXX)
if(LAUNCHTUNE_HAS_STATIC_CXX)
  target_link_options(launchtune-capture PRIVATE -static-libstdc++)
endif()
