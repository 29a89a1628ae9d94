launchtune_library(measure OPTIMIZE -O1 FOLDERS . check)
target_link_libraries(launchtune_measure PUBLIC launchtune_plan launchtune_protocol)
