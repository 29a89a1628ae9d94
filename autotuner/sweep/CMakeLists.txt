launchtune_library(sweep
  audit/auditor.cpp audit/causes.cpp audit/data_tests.cpp audit/domain.cpp audit/fences.cpp audit/inputs.cpp
  audit/leniency.cpp audit/prober.cpp audit/probes.cpp audit/sanitizer.cpp audit/sanitizer_log.cpp audit/strength.cpp
  bench.cpp conditions.cpp counting.cpp cross_check.cpp journal.cpp ladder.cpp lane.cpp plan.cpp provenance.cpp race.cpp
  registered.cpp retimer.cpp sampler.cpp searcher.cpp session.cpp signature.cpp standings.cpp suite.cpp variant.cpp
  worker_pool.cpp)
target_link_libraries(launchtune_sweep
  PUBLIC launchtune_analysis launchtune_compile launchtune_search launchtune_space launchtune_stats
  PRIVATE nlohmann_json::nlohmann_json)
