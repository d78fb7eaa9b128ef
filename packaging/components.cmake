# CPack reads this once for each kind of package.
set(components Unspecified zsh bundled)
if(CPACK_GENERATOR STREQUAL "DEB")
  set(components Unspecified debian)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_WARPSIM_BUILD}" warpsim ${component} /)
endforeach()
