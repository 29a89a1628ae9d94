launchtune_library(search PLAIN FOLDERS search)
target_link_libraries(launchtune_search PUBLIC launchtune_base)
# The model's loops need the vectoriser, in every kind of build.
target_compile_options(launchtune_search PRIVATE -O3)

launchtune_library(tune FOLDERS . audit)
target_link_libraries(launchtune_tune PUBLIC launchtune_measure launchtune_search)
