launchtune_library(sweep
  bench.cpp counting.cpp cross_check.cpp ladder.cpp plan.cpp provenance.cpp race.cpp registered.cpp sampler.cpp
  session.cpp signature.cpp standings.cpp variant.cpp)
target_link_libraries(launchtune_sweep PUBLIC launchtune_analysis launchtune_compile launchtune_space launchtune_stats)
