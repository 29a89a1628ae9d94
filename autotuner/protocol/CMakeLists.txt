launchtune_library(protocol channel.cpp serve.cpp worker_client.cpp)
target_link_libraries(launchtune_protocol PUBLIC launchtune_base PRIVATE nlohmann_json::nlohmann_json)
