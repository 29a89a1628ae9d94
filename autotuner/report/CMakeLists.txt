launchtune_library(report csv.cpp markdown.cpp table.cpp text.cpp words.cpp)
target_link_libraries(launchtune_report PUBLIC launchtune_record PRIVATE launchtune_analysis)
