
launchtune_program(host_benchmark SOURCES host_benchmark.cpp)
target_link_libraries(host_benchmark PRIVATE launchtune_report launchtune_scripted launchtune_tune
  benchmark::benchmark)
add_dependencies(host_benchmark launchtune-nvrtc)

find_package(ZLIB)
if(ZLIB_FOUND)
  launchtune_program(replay_search SOURCES replay_search.cpp)
  target_link_libraries(replay_search PRIVATE launchtune_search CLI11::CLI11 ZLIB::ZLIB)
endif()
