launchtune_library(protocol OPTIMIZE -O1 FOLDERS protocol registration)
target_link_libraries(launchtune_protocol
  PUBLIC launchtune_base launchtune_headers PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(worker)
