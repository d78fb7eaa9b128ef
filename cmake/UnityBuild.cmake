option(WARPSIM_UNITY_BUILD "Compile the files of a folder as one" ON)

# compile_by_folder(TARGET)
#
# Most of a small file's time goes to the same templates as its neighbours', so a folder compiles
# several times as fast in one piece. Its files must then differ in their private names too.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WARPSIM_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" is_generated)
    if(IS_ABSOLUTE "${source}" AND NOT is_generated)
      cmake_path(GET folder FILENAME group)
      set_property(SOURCE "${source}" PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
