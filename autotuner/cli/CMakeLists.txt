launchtune_program(launchtune
  console.cpp doctor.cpp main.cpp occupancy.cpp occupancy_input.cpp plan.cpp report.cpp run.cpp run_folder.cpp
  setup.cpp)
target_link_libraries(launchtune PRIVATE launchtune_protocol launchtune_report launchtune_sweep CLI11::CLI11
  nlohmann_json::nlohmann_json)
add_dependencies(launchtune launchtune-nvrtc launchtune-worker)
