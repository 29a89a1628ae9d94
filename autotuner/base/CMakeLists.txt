launchtune_library(base PLAIN FOLDERS .)
target_link_libraries(launchtune_base PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
