#include "report/page.h"

#include <fmt/format.h>

WARPSIM_EMBED(kChartLibrary, WARPSIM_CHART_LIBRARY);

namespace warpsim::report {

std::string page(std::string_view html, std::string_view data_as_json, Charts charts) {
  constexpr std::string_view kPlace = "<!-- scripts -->";
  // In JSON, `<` can only be in a string, where it could end the script element.
  std::string data;
  for (const char letter : data_as_json) data += letter == '<' ? "\\u003c" : std::string(1, letter);
  return std::string(html).replace(
      html.find(kPlace), kPlace.size(),
      fmt::format("<script>{}</script>\n<script>const data = {};</script>",
                  charts == Charts::kLibrary ? std::string_view(kChartLibrary) : "", data));
}

}  // namespace warpsim::report
