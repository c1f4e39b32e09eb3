#include "firmware/assembler/macro.h"

#include <algorithm>

#include "firmware/assembler/origin.h"
#include "firmware/assembler/scanner.h"

namespace tpuvp::assembler {
namespace {

constexpr size_t kMaxParameters = 256;

bool JoinsOperands(char c) {
  return std::string_view("+-*/%<>=!&|^~:").find(c) != std::string_view::npos;
}

// Takes one argument, and the separator after it.
std::string_view TakeArgument(Scanner& scanner) {
  const std::string_view text = scanner.Rest();
  size_t at = 0;
  for (int depth = 0; at < text.size() && (depth > 0 || text[at] != ',');) {
    const char c = text[at];
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (depth > 0 || !IsSpace(c)) {
      at += LiteralLength(text.substr(at));
      continue;
    }
    const std::string_view next = Scanner(text.substr(at)).Rest();
    if (next.empty() || !(JoinsOperands(text[at - 1]) || JoinsOperands(next.front()))) break;
    at = text.size() - next.size();
  }
  scanner.Skip(at);
  scanner.Take(',');
  return text.substr(0, at);
}

std::string Unquoted(std::string_view text) {
  const bool quoted = text.size() > 1 && text.front() == '"' && LiteralLength(text) == text.size();
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

template <typename List>
auto Find(List& bindings, std::string_view name) {
  return std::find_if(bindings.begin(), bindings.end(),
                      [name](const Binding& binding) { return binding.name == name; });
}

}  // namespace

std::vector<std::string> SplitArguments(std::string_view text) {
  std::vector<std::string> arguments;
  for (Scanner scanner(text); !scanner.AtEnd();)
    arguments.push_back(Unquoted(TakeArgument(scanner)));
  return arguments;
}

Bindings ParseParameters(std::string_view text) {
  Bindings parameters;
  for (Scanner list(text); !list.AtEnd();) {
    Scanner scanner(TakeArgument(list));
    Binding parameter{std::string(scanner.Name())};
    if (scanner.Take(':')) {
      const std::string_view qualifier = scanner.Word();
      parameter.required = qualifier == "req";
      parameter.takes_rest = qualifier == "vararg";
      if (!parameter.required && !parameter.takes_rest) Scanner(qualifier).Fail("req or vararg");
    }
    if (!scanner.Take('=')) scanner.ExpectEnd();
    parameter.value = Unquoted(scanner.Rest());
    if (Find(parameters, parameter.name) != parameters.end()) {
      throw SourceError("two parameters are called " + Quoted(parameter.name));
    }
    if (parameters.size() == kMaxParameters) {
      throw SourceError("a macro has at most " + std::to_string(kMaxParameters) + " parameters");
    }
    parameters.push_back(parameter);
  }
  return parameters;
}

Bindings Bind(Bindings parameters, std::string_view arguments) {
  auto next = parameters.begin();
  for (Scanner list(arguments); !list.AtEnd();) {
    if (next != parameters.end() && next->takes_rest) {
      next->value = list.Rest();
      break;
    }
    std::string_view argument = TakeArgument(list);
    Scanner scanner(argument);
    auto parameter = Find(parameters, scanner.Word());
    if (parameter != parameters.end() && scanner.Take('=') && scanner.Peek() != '=') {
      argument = scanner.Rest();
    } else if (next != parameters.end()) {
      parameter = next++;
    } else {
      throw SourceError("the macro has no parameter for " + Quoted(argument));
    }
    if (!argument.empty()) parameter->value = Unquoted(argument);
  }
  for (const Binding& parameter : parameters) {
    if (parameter.required && parameter.value.empty()) {
      throw SourceError("the macro needs a value for " + Quoted(parameter.name));
    }
  }
  return parameters;
}

std::string Substitute(std::string_view text, const Bindings& bindings, uint64_t serial,
                       size_t limit_bytes) {
  std::string out;
  for (size_t at = 0; out.size() <= limit_bytes && (at = text.find('\\')) < text.size();) {
    out += text.substr(0, at);
    text.remove_prefix(at + 1);
    const size_t length =
        std::find_if_not(text.begin(), text.end(), IsNameCharacter) - text.begin();
    if (const auto binding = Find(bindings, text.substr(0, length)); binding != bindings.end()) {
      out += binding->value;
      text.remove_prefix(length);
    } else if (StartsWith(text, "()")) {
      text.remove_prefix(2);
    } else if (StartsWith(text, "@")) {
      out += std::to_string(serial);
      text.remove_prefix(1);
    } else {
      out += '\\';
    }
  }
  return out += text;
}

}  // namespace tpuvp::assembler
