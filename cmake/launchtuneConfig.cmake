# Gives launchtune::launchtune, launchtune::headers and launchtune_add_tuning().
include(${CMAKE_CURRENT_LIST_DIR}/launchtuneTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Tuning.cmake)
