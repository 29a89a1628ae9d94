launchtune_library(scaffold
  config_writer.cpp declarations.cpp inspection.cpp probe.cpp python_text.cpp t1.cpp t1_file.cpp t1_space.cpp yaml_text.cpp)
target_link_libraries(launchtune_scaffold PUBLIC launchtune_compile launchtune_space PRIVATE nlohmann_json::nlohmann_json)
