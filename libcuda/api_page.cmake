# Reads from the built libraries which functions are simulated. Writes the page of the manual that
# says so to PAGE, and the names of the others to LIBRARIES/warpsim-unsupported.txt.
cmake_minimum_required(VERSION 3.22)

function(read_symbols result library)
  execute_process(COMMAND "${NM}" --defined-only "${LIBRARIES}/${library}"
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${symbols}" PARENT_SCOPE)
endfunction()

# A function that no source defines has the address of its stub.
read_symbols(apis libwarpsim-cuda.so)
read_symbols(standins libwarpsim-standins.so)
string(REGEX MATCHALL "[0-9a-f]+ . (unsupported_)?_*(cu|nvml)[A-Za-z0-9_]+" symbols "${apis}${standins}")
foreach(symbol IN LISTS symbols)
  string(REGEX MATCH "([0-9a-f]+) . (.*)" _ "${symbol}")
  set(address_of_${CMAKE_MATCH_2} ${CMAKE_MATCH_1})
endforeach()

set(page "# API functions

This page is generated from the libraries: `cmake --build build --target api_page` writes it again.

A function that is not simulated prints its name once and returns its API's code for \"not supported\".
[Support](support.md) gives the limits of those that are. Names that end in `_ptsz` or `_ptds`, for
the per-thread default stream, go with the plain name. cuBLAS and its kin have [their own page](libraries.md).
")

# Lists the names that no earlier section has.
macro(add_section title library)
  read_symbols(symbols ${library})
  string(REGEX MATCHALL "[A-Za-z0-9_]+\\.is\\.[A-Za-z0-9_]+" entries "${symbols}")
  list(SORT entries)
  set(rows "")
  set(count 0)
  set(simulated 0)
  foreach(entry IN LISTS entries)
    string(REGEX MATCH "(.*)\\.is\\.(.*)" _ "${entry}")
    set(name ${CMAKE_MATCH_1})
    if(DEFINED answer_for_${name})
      continue()
    endif()
    set(answer_for_${name} yes)
    if(address_of_${CMAKE_MATCH_2} STREQUAL address_of_unsupported_${CMAKE_MATCH_2})
      set(answer_for_${name} no)
      string(APPEND unsupported "${name}\n")
    endif()
    string(REGEX REPLACE "_pt(sz|ds)$" "" plain ${name})
    if(plain STREQUAL name OR NOT answer_for_${plain} STREQUAL answer_for_${name})
      string(APPEND rows "| `${name}` | ${answer_for_${name}} |\n")
      math(EXPR count "${count} + 1")
      if(answer_for_${name})
        math(EXPR simulated "${simulated} + 1")
      endif()
    endif()
  endforeach()
  string(APPEND page "\n## ${title}\n\n`${library}`: ${simulated} of ${count}.\n\n"
                     "| Function | Simulated |\n| --- | --- |\n${rows}")
endmacro()

add_section("Runtime" libcudart.so.13)
add_section("Runtime: what CUDA 12 has besides" libcudart.so.12)
add_section("Runtime: what CUDA 11 has besides" libcudart.so.11.0)
add_section("Driver" libcuda.so.1)
add_section("NVML" libnvidia-ml.so.1)

string(REGEX MATCHALL "unsupported_cu(blas|dnn|fft|rand|pti)[A-Za-z0-9_]+" stubs "${apis}${standins}")
foreach(stub IN LISTS stubs)
  string(REPLACE unsupported_ "" name ${stub})
  if(address_of_${name} STREQUAL address_of_${stub})
    string(APPEND unsupported "${name}\n")
  endif()
endforeach()

file(WRITE "${PAGE}" "${page}")
file(WRITE "${LIBRARIES}/warpsim-unsupported.txt" "${unsupported}")
