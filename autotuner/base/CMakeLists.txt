launchtune_library(base chunked_file.cpp files.cpp hash.cpp process.cpp signals.cpp text.cpp)
target_link_libraries(launchtune_base PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
