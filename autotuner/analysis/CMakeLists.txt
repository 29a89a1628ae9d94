launchtune_library(analysis knee.cpp ranking.cpp)
target_link_libraries(launchtune_analysis PUBLIC launchtune_record)
