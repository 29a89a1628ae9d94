launchtune_library(base chunked_file.cpp files.cpp hash.cpp output_rules.cpp process.cpp signals.cpp text.cpp untyped.cpp)
target_link_libraries(launchtune_base PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
