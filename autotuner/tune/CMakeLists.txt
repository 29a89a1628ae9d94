launchtune_library(search PLAIN FOLDERS search)
target_link_libraries(launchtune_search PUBLIC launchtune_base PRIVATE Eigen3::Eigen)
# Eigen is far too slow without optimisation, so it has that in every kind of build.
target_compile_options(launchtune_search PRIVATE -O2)

launchtune_library(tune FOLDERS . audit)
target_link_libraries(launchtune_tune PUBLIC launchtune_measure launchtune_search)
