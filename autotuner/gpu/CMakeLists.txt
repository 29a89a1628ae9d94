launchtune_library(protocol FOLDERS protocol registration)
target_link_libraries(launchtune_protocol
  PUBLIC launchtune_base launchtune_headers PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(worker)
