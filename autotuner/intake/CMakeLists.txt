launchtune_library(intake
  arguments.cpp changes.cpp coalescing.cpp config_text.cpp destination.cpp kernel_pattern.cpp launch_times.cpp
  listing.cpp paused_program.cpp reach.cpp replay.cpp source_match.cpp taker.cpp trials.cpp watched_program.cpp)
target_link_libraries(launchtune_intake PUBLIC
  launchtune_report launchtune_scaffold launchtune_sweep nlohmann_json::nlohmann_json)
