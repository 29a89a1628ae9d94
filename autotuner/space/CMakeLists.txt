launchtune_library(space
  architecture.cpp calculator.cpp launches.cpp legal_points.cpp limiting.cpp occupancy.cpp problem.cpp series.cpp space.cpp)
target_link_libraries(launchtune_space PUBLIC launchtune_record launchtune_spec)
