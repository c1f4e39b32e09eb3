#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "models/arch/program/mesh.h"
#include "models/arch/program/program_image.h"
#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// Adds "transformer" to the report of a program that the transformer front end built. The figures
// are sums over its regions and tensors.
void AddTransformerStep(const RunRecord& run, const ProgramImage& program, const Mesh& mesh,
                        boost::json::object& report);

// Empty for a report without it.
std::string TransformerLines(const boost::json::object& report);

}  // namespace tpuvp
