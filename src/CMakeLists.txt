# One core library holds the state, so all APIs in a process see the same devices. Options, counters,
# forms, passes and policies enrol themselves, so a new file needs no line here.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/[^/]*$")

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/ptx")
bison_target(grammar ptx/grammar.y "${generated}/ptx/grammar.cpp" DEFINES_FILE "${generated}/ptx/grammar.h")
flex_target(scanner ptx/scanner.l "${generated}/ptx/scanner.cpp" DEFINES_FILE "${generated}/ptx/scanner.h")
add_flex_bison_dependency(scanner grammar)

# What a plug-in is built with: the headers in include/, and the CMake package in lib/cmake/.
file(GLOB_RECURSE plugin_headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.h)
list(FILTER plugin_headers INCLUDE REGEX "^(base|config|device|exec|links|power|ptx|warpsim)/|^timing/([^/]*|engine/port.h)$")
add_custom_command(OUTPUT "${generated}/base/plugin_stamp.h" DEPENDS ${plugin_headers} ../cmake/StageHeaders.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}" "-DTARGET=${WARPSIM_ROOT}/include"
          "-DHEADERS=${plugin_headers}" "-DSTAMP=${generated}/base/plugin_stamp.h" -DVERSION=${PROJECT_VERSION}
          -P "${PROJECT_SOURCE_DIR}/cmake/StageHeaders.cmake")
configure_file(../cmake/PluginPackage.cmake "${WARPSIM_ROOT}/lib/cmake/warpsim/warpsimConfig.cmake" COPYONLY)

if(WARPSIM_PLAIN_BUILD)
  list(TRANSFORM core_sources REPLACE "^.*/src/((${WARPSIM_PLAIN_FOLDERS})/.*)$"
       "${WARPSIM_PLAIN_BUILD}/src/CMakeFiles/warpsim_core.dir/\\1.o")
endif()

add_library(warpsim_core SHARED ${core_sources} ${BISON_grammar_OUTPUTS} ${FLEX_scanner_OUTPUTS}
            "${generated}/base/plugin_stamp.h")
set_target_properties(warpsim_core PROPERTIES OUTPUT_NAME warpsim)
target_include_directories(warpsim_core PUBLIC .)
target_include_directories(warpsim_core SYSTEM PRIVATE "${generated}")
target_compile_definitions(warpsim_core PUBLIC WARPSIM_VERSION="${PROJECT_VERSION}")
target_precompile_headers(warpsim_core PRIVATE base/precompiled.h)
target_link_libraries(warpsim_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json PkgConfig::BINARY_FORMATS ${CMAKE_DL_LIBS})
target_link_options(warpsim_core PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic-functions,-z,defs,-z,nodelete")

function(optimise folders level)
  list(FILTER core_sources INCLUDE REGEX "/src/(${folders})/")
  set_source_files_properties(${core_sources} PROPERTIES COMPILE_OPTIONS "${level}")
endfunction()
# Many virtual machines mispredict a jump whose target varies, but not a tree of comparisons.
optimise("isa" "${hot_optimisation};-fno-jump-tables")
optimise("exec" "${hot_optimisation};-fno-jump-tables;-fno-tree-slp-vectorize")
optimise("timing" "${hot_optimisation};-fno-jump-tables;-fstrict-aliasing;-fno-tree-slp-vectorize")
# The rest is optimised less, which shortens the build.
optimise("base|config|device|links|observe/trace|power|report" ${cold_optimisation})
optimise("captures|correlate|debugger|sweep" ${idle_optimisation})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(warpsim ${cli_sources})
set_target_properties(warpsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${WARPSIM_ROOT}/bin")
target_link_libraries(warpsim PRIVATE warpsim_core Boost::program_options PkgConfig::LINE_EDITING)
target_precompile_headers(warpsim PRIVATE base/precompiled.h cli/command.h)
target_compile_options(warpsim PRIVATE -O0)

include(report/assets.cmake OPTIONAL)
