#include "platform/analysis/page/page.h"

#include <boost/algorithm/string/replace.hpp>
#include <vector>

#include "support/embedded_file.h"

namespace tpuvp {

std::vector<EmbeddedFile> PageFiles();

std::string PageText(std::string_view name, std::string_view data_json) {
  const std::vector<EmbeddedFile> files = PageFiles();
  std::string page;
  for (const EmbeddedFile& file : files) {
    if (file.name == "head.html") page.insert(0, file.text);
    if (file.name == name) page += file.text;
  }
  for (const EmbeddedFile& file : files) {
    boost::replace_first(page, "{{" + std::string(file.name) + "}}", file.text);
  }
  // The data goes in last, so nothing in it is replaced. Without a '<' it cannot end its element.
  boost::replace_first(page, "{{data}}",
                       boost::replace_all_copy(std::string(data_json), "<", "\\u003c"));
  return page;
}

}  // namespace tpuvp
