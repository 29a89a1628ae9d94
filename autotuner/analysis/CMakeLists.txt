launchtune_library(analysis
  clearance.cpp comparison.cpp curve.cpp diagnosis.cpp evidence.cpp history.cpp knee.cpp ladder.cpp levels.cpp merge.cpp
  pairing.cpp ranking.cpp rejections.cpp scaling.cpp subjects.cpp)
target_link_libraries(launchtune_analysis PUBLIC launchtune_record launchtune_stats)
