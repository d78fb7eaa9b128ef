# embed(SOURCE MACRO FILE) gives SOURCE the path of FILE as MACRO, for WARPSIM_EMBED (report/page.h).
function(embed source macro file)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${file}")
  set_property(SOURCE ${source} APPEND PROPERTY OBJECT_DEPENDS "${file}")
  # A compiler cache does not see what the assembler reads, so the command must change with the file.
  file(MD5 "${file}" digest)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ${macro}_DIGEST=${digest})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  set_property(SOURCE ${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

find_file(WARPSIM_CHART_LIBRARY chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3 or later")
set(charts "${WARPSIM_CHART_LIBRARY}")
if(NOT charts)
  message(WARNING "Pages will have tables but no plots. Install libjs-chart.js, or set WARPSIM_CHART_LIBRARY "
                  "to a copy of Chart.js.")
  set(charts "${CMAKE_CURRENT_BINARY_DIR}/no-charts.js")
  file(CONFIGURE OUTPUT "${charts}" CONTENT "")
endif()

embed(report/page.cpp WARPSIM_CHART_LIBRARY "${charts}")
embed(sweep/results.cpp WARPSIM_SWEEP_PAGE "${CMAKE_CURRENT_SOURCE_DIR}/sweep/results.html")
embed(correlate/comparison.cpp WARPSIM_CORRELATION_PAGE "${CMAKE_CURRENT_SOURCE_DIR}/correlate/correlation.html")
embed(report/report.cpp WARPSIM_REPORT_PAGE "${CMAKE_CURRENT_SOURCE_DIR}/report/page/report.html")
embed(report/report.cpp WARPSIM_REPORT_STYLE "${CMAKE_CURRENT_SOURCE_DIR}/report/page/report.css")
embed(report/report.cpp WARPSIM_REPORT_CHARTS "${CMAKE_CURRENT_SOURCE_DIR}/report/page/charts.js")
embed(report/report.cpp WARPSIM_REPORT_CODE "${CMAKE_CURRENT_SOURCE_DIR}/report/page/code.js")
embed(report/report.cpp WARPSIM_REPORT_VIEWS "${CMAKE_CURRENT_SOURCE_DIR}/report/page/views.js")
