launchtune_library(search gaussian_process.cpp model_strategy.cpp search.cpp search_space.cpp strategy.cpp)
# The model's loops need the vectoriser, in every kind of build.
target_compile_options(launchtune_search PRIVATE -O3)
