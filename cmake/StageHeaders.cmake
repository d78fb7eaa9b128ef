# A script that copies the headers for plug-ins from SOURCE to TARGET, and writes the stamp by which
# the simulator knows a plug-in that was built with them. The stamp is a digest of the headers, so
# it also tells apart two builds that have the same version number.
file(REMOVE_RECURSE "${TARGET}")
set(digests "")
foreach(header IN LISTS HEADERS)
  configure_file("${SOURCE}/${header}" "${TARGET}/${header}" COPYONLY)
  file(SHA256 "${SOURCE}/${header}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING "${digest}" 0 12 digest)
file(WRITE "${STAMP}" "\
// Written by the build.
#pragma once
#define WARPSIM_INTERFACE \"${VERSION} (headers ${digest})\"
#define WARPSIM_STAMP_SECTION \".warpsim_stamp\"
")
configure_file("${STAMP}" "${TARGET}/base/plugin_stamp.h" COPYONLY)
