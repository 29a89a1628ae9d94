launchtune_library(analysis
  comparison.cpp curve.cpp diagnosis.cpp evidence.cpp history.cpp knee.cpp ladder.cpp levels.cpp merge.cpp
  pairing.cpp ranking.cpp scaling.cpp subjects.cpp)
target_link_libraries(launchtune_analysis PUBLIC launchtune_record launchtune_stats)
