launchtune_library(base PLAIN FOLDERS .)
target_precompile_headers(launchtune_base PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
target_link_libraries(launchtune_base PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
