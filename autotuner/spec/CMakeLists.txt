launchtune_library(spec
  data_file.cpp document.cpp element_type.cpp encoding.cpp expression.cpp formula.cpp node.cpp parse_arguments.cpp
  parse_compile.cpp parse_fill.cpp parse_measure.cpp parse_sweep.cpp resolved.cpp spec.cpp value.cpp)
target_link_libraries(launchtune_spec PUBLIC launchtune_base PRIVATE yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
