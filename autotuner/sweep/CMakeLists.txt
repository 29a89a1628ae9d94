launchtune_library(sweep
  bench.cpp conditions.cpp counting.cpp cross_check.cpp journal.cpp ladder.cpp lane.cpp plan.cpp provenance.cpp race.cpp
  registered.cpp retimer.cpp sampler.cpp searcher.cpp session.cpp signature.cpp standings.cpp suite.cpp variant.cpp
  worker_pool.cpp)
target_link_libraries(launchtune_sweep
  PUBLIC launchtune_analysis launchtune_compile launchtune_search launchtune_space launchtune_stats
  PRIVATE nlohmann_json::nlohmann_json)
