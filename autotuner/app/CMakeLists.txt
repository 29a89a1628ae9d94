launchtune_library(app FOLDERS .)
target_link_libraries(launchtune_app PUBLIC launchtune_capture PRIVATE benchmark::benchmark)
