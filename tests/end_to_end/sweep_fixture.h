// What the tests of sweeps share.
#pragma once

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {

class SweepTest : public testing::Test, public Scratch {
 protected:
  // `app` notes each start in `starts`. The point with four SMs and the small L2 first does what
  // the file `trouble` says.
  SweepTest() {
    write("app", R"(#!/bin/bash
      top=$(dirname "$0"); echo "${PWD##*/}" >>"$top/starts"; printf '%s\n' "$@" >arguments
      if [[ $PWD == *sm.count=4+l2.size=64KiB && -f $top/trouble ]]; then . "$top/trouble"; fi
      exec "$PROGRAMS/rereads")");
    run("chmod +x app");
  }

  [[nodiscard]] std::size_t starts() const { return split(read("starts"), '\n').size(); }

  // In the order of the rows.
  [[nodiscard]] std::vector<std::string> column(
      const std::string& name, const std::string& table = "out/results.csv") const {
    const Outcome outcome =
        run("python3 -c 'import csv, sys\nfor row in csv.DictReader(open(sys.argv[2])): "
            "print(\"=\" + row[sys.argv[1]])' " +
            name + ' ' + table);
    std::vector<std::string> fields = split(outcome.out, '\n');
    for (std::string& field : fields) field.erase(0, 1);
    return fields;
  }
};

}  // namespace warpsim::test
