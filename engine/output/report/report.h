#pragma once

#include <string>

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

inline constexpr int reportFormatVersion = 1;

std::string formatTextReport(const CheckResult& outcome, const Diagnosis& diagnosis);
std::string formatJsonReport(const CheckResult& outcome, const Diagnosis& diagnosis);
/// For a forum post.
std::string formatMarkdownReport(const CheckResult& outcome, const Diagnosis& diagnosis);

}  // namespace blascope
