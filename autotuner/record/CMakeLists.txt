launchtune_library(record
  audit.cpp audit_json.cpp explanation_json.cpp find_runs.cpp identity.cpp nightly_json.cpp outline.cpp read_json.cpp
  run.cpp write_json.cpp)
target_link_libraries(launchtune_record PUBLIC launchtune_base PRIVATE nlohmann_json::nlohmann_json)
