#include "engine/frontend/import/kernel_source.h"

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope::frontend {
namespace {

std::string_view getSourceText(TokenSpan tokens, const Source& source) {
  const std::size_t begin = tokens[0].span.begin;
  return Span{begin, std::max(begin, tokens.back().span.end)}.getText(source.text);
}

/// A case passes only numbers and pointers, so each struct parameter is passed as its members and rebuilt.
std::string flattenStructParameters(const Function& kernel, const Source& source, const SyntaxTree& tree) {
  const std::size_t start = kernel.tokens[0].span.begin;
  std::vector<std::pair<Span, std::string>> edits;
  std::string locals;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const Declarator& parameter = kernel.parameters[i];
    const Record* record = parameter.type.pointerDepth == 0 ? tree.findRecord(parameter.type) : nullptr;
    if (record == nullptr) continue;
    std::vector<std::string> parameters, values;
    for (const Declarator& member : record->members) {
      values.push_back(parameter.name + "_" + member.name);
      const std::string type = findCTypeByName(member.type.name) ? member.type.name : "float";
      parameters.push_back(fmt::format("{}{} {}", type, std::string(member.type.pointerDepth, '*'), values.back()));
    }
    const TokenSpan tokens = kernel.parameterTokens[i];
    edits.emplace_back(Span{tokens[0].span.begin, tokens.back().span.end}, joinStrings(parameters, ", "));
    locals += fmt::format(" {}{{{}}};", getSourceText(tokens, source), joinStrings(values, ", "));
  }
  const std::size_t bodyOffset = kernel.body.tokens[0].span.end;
  edits.emplace_back(Span{bodyOffset, bodyOffset}, locals);
  std::string text(getSourceText(kernel.tokens, source));
  std::size_t limit = start + text.size();
  for (auto edit = edits.rbegin(); edit != edits.rend() && !locals.empty(); ++edit) {
    const Span& span = edit->first;
    if (span.begin < start || span.end < span.begin || span.end > limit)
      throw InputError("a macro writes the struct parameters of {}; write them out", kernel.name);
    text.replace(span.begin - start, span.end - span.begin, edit->second);
    limit = span.begin;
  }
  return text;
}

}  // namespace

std::string extractKernelSource(CaseBuilder& builder, const Source& source, const SyntaxTree& tree) {
  std::vector<std::string> functions, definitions;
  std::set<std::string> seen;
  const std::function<void(std::string_view)> addDependencies = [&](std::string_view text) {
    for (TokenStream tokens(text, "kernel"); !tokens.isAtEnd();) {
      const Token& token = tokens.consumeToken();
      const std::string name(token.text);
      if (token.kind != Token::Kind::name || seen.size() > 2000 || !seen.insert(name).second) continue;
      const auto definition = std::find_if(source.definitions.rbegin(), source.definitions.rend(),
                                           [&](const auto& entry) { return entry.first == name; });
      const Function* function =
          name == builder.site.kernel->name ? builder.site.kernel : tree.findFunction(name, builder.site.line);
      const SizeTable::Entry* size = builder.program.sizes.find(name);
      const bool isGlobal = size != nullptr && builder.site.globals.contains(name);
      if (isGlobal) builder.constantSizes.insert(name);
      if (isGlobal && (size->isAnswered || definition == source.definitions.rend())) {
        definitions.push_back(fmt::format("constexpr int {} = {};", name,
                                          builder.program.sizes.evaluateAsInteger(makeName(name)).value_or(0)));
      } else if (definition != source.definitions.rend()) {
        addDependencies(definition->second);
        definitions.push_back(definition->second);
      } else if (const auto record = tree.records.find(name); record != tree.records.end()) {
        const std::string_view sourceText = getSourceText(record->second.tokens, source);
        addDependencies(sourceText);
        definitions.emplace_back(sourceText);
      } else if (function != nullptr && function->isDeviceFunction && function->owner.empty()) {
        const std::string sourceText(function->isKernel ? flattenStructParameters(*function, source, tree)
                                                        : std::string(getSourceText(function->tokens, source)));
        addDependencies(sourceText);
        functions.push_back(sourceText);
      } else if (const auto constant = builder.site.globals.find(name); constant != builder.site.globals.end()) {
        if (const auto value = builder.program.sizes.evaluateValue(constant->second))
          definitions.push_back(fmt::format("constexpr {} {} = {};", getTraits(value->type).cName, name,
                                            formatNumber(value->toNumber(), value->type)));
      }
    }
  };
  addDependencies(builder.site.kernel->name);
  addDependencies(builder.site.name);  // The launch's template arguments.
  const std::string preamble = definitions.empty() ? "" : joinStrings(definitions, "\n") + "\n\n";
  std::string text =
      (seen.contains("wmma") ? "using namespace nvcuda;\n" : "") + preamble + joinStrings(functions, "\n\n") + "\n";
  for (const auto& [type, header] : {std::pair("half", "cuda_fp16.h"),
                                     {"__half", "cuda_fp16.h"},
                                     {"__nv_bfloat16", "cuda_bf16.h"},
                                     {"__nv_fp8_e4m3", "cuda_fp8.h"},
                                     {"__nv_fp8_e5m2", "cuda_fp8.h"},
                                     {"wmma", "mma.h"},
                                     {"cuFloatComplex", "cuComplex.h"},
                                     {"cuComplex", "cuComplex.h"},
                                     {"cuDoubleComplex", "cuComplex.h"},
                                     {"numeric_limits", "limits"}})
    if (seen.contains(type) && !text.contains(header)) text.insert(0, fmt::format("#include <{}>\n", header));
  for (const char* header : {"cmath", "type_traits"})
    if (seen.contains("std") && source.headers.contains(header)) text.insert(0, fmt::format("#include <{}>\n", header));
  return text;
}

}  // namespace blascope::frontend
