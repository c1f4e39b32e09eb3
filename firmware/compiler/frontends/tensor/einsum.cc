#include "firmware/compiler/frontends/tensor/einsum.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <string>

#include "firmware/compiler/frontends/tensor/contraction.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/reduction.h"

namespace tpuvp::compiler {
namespace {

constexpr std::string_view kEllipsis = "...";

// A tensor with a character for each dimension. Those under an ellipsis count down to 1, which no
// letter is.
struct Labelled {
  Tensor tensor;
  std::string labels;
};

bool HasLabel(const std::string& labels, char label) {
  return labels.find(label) != std::string::npos;
}

std::string EllipsisLabels(int count) {
  std::string labels;
  for (int i = count; i > 0; --i) labels += static_cast<char>(i);
  return labels;
}

int RankUnderEllipsis(const std::string& term, int rank) {
  if (term.find(kEllipsis) == std::string::npos) return 0;
  return rank - static_cast<int>(term.size() - kEllipsis.size());
}

std::string LabelsOf(std::string term, int ellipsis_rank, const Tensor& operand) {
  const size_t at = term.find(kEllipsis);
  if (at != std::string::npos) term.erase(at, kEllipsis.size());
  operand.Require(
      std::all_of(term.begin(), term.end(), [](unsigned char c) { return std::isalpha(c); }),
      "an equation's terms must be letters, with at most one ellipsis each");
  return at == std::string::npos ? term : term.insert(at, EllipsisLabels(ellipsis_rank));
}

// A repeated label takes a diagonal.
Labelled WithDistinctLabels(const Tensor& x, const std::string& labels) {
  x.Require(labels.size() == x.shape().size(), "a term needs a label for each dimension");
  std::string distinct;
  Shape shape;
  Positions positions;
  for (int i = 0; i < x.rank(); ++i) {
    if (!HasLabel(distinct, labels[i])) {
      distinct += labels[i];
      shape.push_back(x.size(i));
    }
    const int place = distinct.find(labels[i]);
    x.Require(shape[place] == x.size(i), "dimensions with one label must have one size");
    positions.push_back(Position::Along(place));
  }
  return {View(x, shape, positions), distinct};
}

// A size of 1 broadcasts against another operand's.
Labelled WithoutBroadcasts(const Labelled& x, const Labelled& other) {
  std::string labels;
  Shape shape;
  for (int i = 0; i < x.tensor.rank(); ++i) {
    const size_t there = other.labels.find(x.labels[i]);
    if (x.tensor.size(i) == 1 && there != std::string::npos && other.tensor.size(there) != 1)
      continue;
    labels += x.labels[i];
    shape.push_back(x.tensor.size(i));
  }
  return {Reshape(x.tensor, shape), labels};
}

Labelled SummedExcept(const Labelled& x, const std::string& kept, ElementType result) {
  std::string labels;
  Dimensions summed;
  for (int i = 0; i < x.tensor.rank(); ++i) {
    HasLabel(kept, x.labels[i]) ? labels.push_back(x.labels[i]) : summed.push_back(i);
  }
  return summed.empty() ? x : Labelled{Sum(Convert(x.tensor, result), summed), labels};
}

Labelled Contracted(const Labelled& lhs, const Labelled& rhs, const std::string& output,
                    ElementType result, int f32_passes) {
  op::Dot dot{{}, {}, {}, {}, f32_passes};
  std::string batch;
  std::string free;
  for (int i = 0; i < lhs.tensor.rank(); ++i) {
    const char label = lhs.labels[i];
    if (!HasLabel(rhs.labels, label)) {
      free += label;
      continue;
    }
    const bool is_batch = HasLabel(output, label);
    if (is_batch) batch += label;
    (is_batch ? dot.lhs_batch : dot.lhs_contracting).push_back(i);
    (is_batch ? dot.rhs_batch : dot.rhs_contracting).push_back(rhs.labels.find(label));
  }
  for (const char label : rhs.labels) {
    if (!HasLabel(lhs.labels, label)) free += label;
  }
  return {DotGeneral(lhs.tensor, rhs.tensor, dot, result), batch + free};
}

// The letters that appear once, in order.
std::string ImplicitOutput(const std::string& inputs) {
  std::string letters;
  for (const char c : inputs) {
    const bool is_letter = std::isalpha(static_cast<unsigned char>(c)) != 0;
    if (is_letter && inputs.find(c) == inputs.rfind(c)) letters += c;
  }
  std::sort(letters.begin(), letters.end());
  return std::string(kEllipsis) + letters;
}

}  // namespace

Tensor Einsum(std::string_view equation, const Tensors& operands, ElementType result,
              int f32_passes) {
  const Tensor& first = operands[0];
  std::string text(equation);
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  const size_t arrow = text.find("->");
  std::vector<std::string> terms;
  boost::split(terms, text.substr(0, arrow), boost::is_any_of(","));
  first.Require(terms.size() == operands.size() && terms.size() <= 2,
                "the equation needs a term for each of one or two operands");
  std::vector<Labelled> inputs;
  int ellipsis_rank = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    const int under = RankUnderEllipsis(terms[i], operands[i].rank());
    ellipsis_rank = std::max(ellipsis_rank, under);
    inputs.push_back(WithDistinctLabels(operands[i], LabelsOf(terms[i], under, first)));
  }
  const std::string output =
      LabelsOf(arrow == std::string::npos ? ImplicitOutput(text) : text.substr(arrow + 2),
               ellipsis_rank, first);

  Labelled whole = inputs[0];
  if (inputs.size() == 2) {
    const Labelled lhs = WithoutBroadcasts(inputs[0], inputs[1]);
    const Labelled rhs = WithoutBroadcasts(inputs[1], inputs[0]);
    whole = Contracted(SummedExcept(lhs, output + rhs.labels, result),
                       SummedExcept(rhs, output + lhs.labels, result), output, result, f32_passes);
  }
  whole = SummedExcept(whole, output, result);
  first.Require(
      std::is_permutation(output.begin(), output.end(), whole.labels.begin(), whole.labels.end()),
      "the result's labels must be distinct labels of the operands");
  Dimensions order;
  for (const char label : output) order.push_back(whole.labels.find(label));
  return Convert(Transpose(whole.tensor, order), result);
}

}  // namespace tpuvp::compiler
