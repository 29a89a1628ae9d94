
launchtune_program(host_benchmark host_benchmark.cpp)
target_link_libraries(host_benchmark PRIVATE launchtune_report launchtune_scripted launchtune_sweep benchmark::benchmark)
add_dependencies(host_benchmark launchtune-nvrtc)

find_package(ZLIB)
if(ZLIB_FOUND)
  launchtune_program(replay_search replay_search.cpp)
  target_link_libraries(replay_search PRIVATE
    launchtune_base launchtune_search launchtune_stats CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
endif()
