include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(programs launchtune launchtune-nvrtc launchtune-worker)
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/launchtune)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/launchtune)

# The libraries whose versions differ between distributions are installed too, so that the tree runs
# wherever it is unpacked. The C and C++ libraries stay the system's, and CUDA's are found beside
# nvcc at run time.
cmake_path(ABSOLUTE_PATH private_libraries BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE
  from_programs)
cmake_path(RELATIVE_PATH from_programs BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/${from_programs}")
set_target_properties(launchtune_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS launchtune launchtune_headers EXPORT launchtuneTargets RUNTIME_DEPENDENCY_SET needed
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS launchtune-nvrtc launchtune-worker)
if(TARGET launchtune-capture)
  install(TARGETS launchtune-capture DESTINATION ${CMAKE_INSTALL_BINDIR}
    PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
      WORLD_EXECUTE)
endif()
install(PROGRAMS scripts/nightly.sh TYPE BIN RENAME launchtune-nightly)
if(LAUNCHTUNE_BUNDLE)
  install(RUNTIME_DEPENDENCY_SET needed DESTINATION ${private_libraries}
    PRE_INCLUDE_REGEXES "^lib(benchmark|fmt|simdjson|yaml-cpp|crypto)\\.so" PRE_EXCLUDE_REGEXES
      ".*")
  # Their licences ask that the notices go with them.
  file(GLOB notices /usr/share/doc/libfmt-dev/copyright /usr/share/doc/libyaml-cpp-dev/copyright
                    /usr/share/doc/libssl-dev/copyright /usr/share/doc/libcli11-dev/copyright
                    /usr/share/doc/nlohmann-json3-dev/copyright
                      /usr/share/doc/libbenchmark-dev/copyright
                    /usr/share/doc/libsimdjson-dev/copyright /usr/share/doc/libeigen3-dev/copyright)
  foreach(notice IN LISTS notices)
    string(REGEX REPLACE ".*/([^/]+)-dev/copyright" "\\1" package ${notice})
    file(REAL_PATH ${notice} notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${package}.txt)
  endforeach()
endif()

install(DIRECTORY autotuner/include/launchtune TYPE INCLUDE)
install(FILES schema/launchtune.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/launchtune)
install(DIRECTORY configs kernels examples DESTINATION ${CMAKE_INSTALL_DATADIR}/launchtune PATTERN
  build EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CONTRIBUTING.md TYPE DOC)

write_basic_package_version_file(launchtuneConfigVersion.cmake COMPATIBILITY AnyNewerVersion
  ARCH_INDEPENDENT)
install(EXPORT launchtuneTargets NAMESPACE launchtune:: DESTINATION ${package_folder})
install(FILES cmake/launchtuneConfig.cmake cmake/Tuning.cmake
  ${PROJECT_BINARY_DIR}/launchtuneConfigVersion.cmake
  DESTINATION ${package_folder})

set(shells bash zsh fish)
set(completion_files bash-completion/completions/launchtune zsh/site-functions/_launchtune
                     fish/vendor_completions.d/launchtune.fish)
foreach(shell file IN ZIP_LISTS shells completion_files)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND [==[$<TARGET_FILE:launchtune>]==] completion ${shell}
    OUTPUT_FILE [==[${script}]==] COMMAND_ERROR_IS_FATAL ANY)")
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME
    launchtune-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}-cuda${CUDAToolkit_VERSION_MAJOR})
  include(CPack)
endif()
