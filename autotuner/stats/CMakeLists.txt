launchtune_library(stats inference.cpp statistics.cpp)
