launchtune_library(analysis
  curve.cpp diagnosis.cpp evidence.cpp knee.cpp ladder.cpp ranking.cpp scaling.cpp subjects.cpp)
target_link_libraries(launchtune_analysis PUBLIC launchtune_record)
