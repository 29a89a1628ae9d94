launchtune_library(registration recorder.cpp user_code.cpp)
target_link_libraries(launchtune_registration PUBLIC launchtune_headers launchtune_protocol PRIVATE ${CMAKE_DL_LIBS})
