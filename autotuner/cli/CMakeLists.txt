launchtune_program(launchtune console.cpp doctor.cpp main.cpp plan.cpp report.cpp run.cpp run_folder.cpp setup.cpp)
target_link_libraries(launchtune PRIVATE launchtune_protocol launchtune_report launchtune_sweep CLI11::CLI11)
add_dependencies(launchtune launchtune-nvrtc launchtune-worker)
