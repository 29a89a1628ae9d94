launchtune_library(spec
  bounds.cpp compile_database.cpp data_file.cpp document.cpp element_type.cpp encoding.cpp expression.cpp
  expression_cpp.cpp formula.cpp manifest.cpp node.cpp nvcc_flags.cpp parse_arguments.cpp parse_compile.cpp parse_fill.cpp parse_measure.cpp
  parse_registration.cpp parse_search.cpp parse_sweep.cpp project_flags.cpp resolved.cpp spec.cpp value.cpp)
target_link_libraries(launchtune_spec PUBLIC launchtune_base PRIVATE yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
