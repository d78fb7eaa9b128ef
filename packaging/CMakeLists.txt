# An installation is a copy of the built checkout in lib/warpsim, where the loader does not look: our
# libraries have NVIDIA's names, and must reach only the programs that ask for the simulator.
set(home lib/warpsim)
foreach(folder IN ITEMS bin lib include configs share)
  install(DIRECTORY "${WARPSIM_ROOT}/${folder}" DESTINATION ${home} USE_SOURCE_PERMISSIONS OPTIONAL)
endforeach()
install(DIRECTORY ../calibrate DESTINATION ${home} PATTERN __pycache__ EXCLUDE)
install(FILES ../setup_environment DESTINATION ${home})
install(FILES warpsimConfig.cmake DESTINATION lib/cmake/warpsim)

# So that the copy works, what is in bin/ and lib/ finds our libraries by a relative path alone.
function(make_relocatable folder path)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  set_property(TARGET ${targets} PROPERTY INSTALL_RPATH "${path}")
  set_property(TARGET ${targets} PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  set_property(TARGET ${targets} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    make_relocatable("${child}" "${path}")
  endforeach()
endfunction()
foreach(folder IN ITEMS src libcuda libopencl)
  make_relocatable("${PROJECT_SOURCE_DIR}/${folder}" "$ORIGIN/../lib")
endforeach()
# These find the driver beside the link that led to them, or else the system's. NVRTC is the toolkit's.
make_relocatable("${PROJECT_SOURCE_DIR}/standins" "$ORIGIN;${CUDAToolkit_LIBRARY_DIR}")

file(CREATE_LINK ../${home}/bin/warpsim "${CMAKE_CURRENT_BINARY_DIR}/warpsim" SYMBOLIC)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/warpsim" DESTINATION bin)

add_custom_command(OUTPUT warpsim.1 DEPENDS warpsim warpsim.1.in manual.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DWARPSIM=$<TARGET_FILE:warpsim> -DVERSION=${PROJECT_VERSION}
          -P "${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake")
add_custom_target(manual ALL DEPENDS warpsim.1)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/warpsim.1" DESTINATION share/man/man1)
install(FILES completion/warpsim.bash DESTINATION share/bash-completion/completions RENAME warpsim)
install(FILES completion/warpsim.zsh DESTINATION share/zsh/site-functions RENAME _warpsim COMPONENT zsh)
install(FILES completion/warpsim.zsh DESTINATION share/zsh/vendor-completions RENAME _warpsim
        COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/warpsim)
install(FILES ../LICENSE DESTINATION share/doc/warpsim RENAME copyright COMPONENT debian EXCLUDE_FROM_ALL)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/warpsim PATTERN __pycache__ EXCLUDE)

# The tarball brings the two libraries whose names change from one Linux release to the next.
foreach(library IN ITEMS Boost::program_options fmt::fmt)
  install(IMPORTED_RUNTIME_ARTIFACTS ${library} LIBRARY DESTINATION ${home}/lib COMPONENT bundled EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU simulator for unmodified CUDA and OpenCL programs")
set(CPACK_PACKAGE_DESCRIPTION "warpsim runs a program on a machine without a GPU, gives the results that the GPU
would give, and says how many cycles each kernel would take and why.")
set(CPACK_PACKAGE_CONTACT "The warpsim authors")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME warpsim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/components.cmake")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_WARPSIM_BUILD "${PROJECT_BINARY_DIR}")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The stand-ins' driver is our own.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS slurm-client)
# The programs and data that the simulator runs or reads; dpkg-shlibdeps finds the libraries.
file(GLOB lists CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/scripts/packages/run/*.txt")
foreach(list IN LISTS lists)
  file(STRINGS "${list}" listed)
  list(APPEND needed ${listed})
endforeach()
list(JOIN needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
include(CPack)
