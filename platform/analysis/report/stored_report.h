#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <string_view>

namespace tpuvp {

// A report.json that a user has named, and so may be anything. All that is wrong with it throws
// InputError.
class StoredReport {
 public:
  explicit StoredReport(std::string path);

  const std::string& path() const { return path_; }
  const boost::json::value& root() const { return root_; }

  // By JSON pointer, from the root or any other part of the report.
  const boost::json::value& At(const boost::json::value& part, std::string_view pointer) const;
  double NumberAt(const boost::json::value& part, std::string_view pointer) const;

  [[noreturn]] void Refuse(const std::string& cause) const;

 private:
  std::string path_;
  boost::json::value root_;
};

}  // namespace tpuvp
