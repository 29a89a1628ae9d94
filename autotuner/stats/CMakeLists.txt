launchtune_library(stats statistics.cpp)
