launchtune_library(scaffold config_writer.cpp declarations.cpp inspection.cpp probe.cpp yaml_text.cpp)
target_link_libraries(launchtune_scaffold PUBLIC launchtune_compile)
