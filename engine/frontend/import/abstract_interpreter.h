#pragma once

#include "engine/frontend/builder/observation.h"
#include "engine/frontend/import/preprocess.h"
#include "engine/frontend/import/syntax_tree.h"

namespace blascope::frontend {

struct Variable {
  std::string name;
  Type type;
  std::optional<Expr> number;
  std::optional<Address> address;
  std::map<std::string, std::shared_ptr<Variable>> fields;
  std::map<std::string, std::string> types;  ///< Template type arguments of an object.
  std::optional<Expr> rowLength;             ///< Set for a two-dimensional C array.
  int storageBuffer = -1;                    ///< Set once the variable's address is taken.
  std::size_t loopDepth = 0;
  bool isArray = false;  ///< Declared with extents, so it is not a pointer even if its elements are.
};
using VariablePtr = std::shared_ptr<Variable>;

/// The interpreter exceeded a limit. Not an InputError, which would only skip a line.
struct InterpreterLimitError : std::exception {};

/// Interprets a program symbolically: enters its functions, takes the branches that it can decide, and visits each loop
/// body once.
class AbstractInterpreter {
 public:
  AbstractInterpreter(const Source& source, const SyntaxTree& tree, ProgramInfo& program);
  void run();

 private:
  struct Frame {
    std::vector<std::map<std::string, VariablePtr>> scopes{1};
    std::map<std::string, std::string> types;  ///< The template's type arguments.
    VariablePtr result = std::make_shared<Variable>();
    const Function* function = nullptr;
    VariablePtr self;  ///< The method's `this` object.
    bool hasReturned = false;
    std::size_t loopDepth = 0;  ///< Both depths are the values at the call site.
    int unknownBranchDepth = 0;
  };
  /// A kernel that is being interpreted.
  struct Launch {
    Site site;
    bool callsCublas = false;
    std::vector<Expr> guards;
  };

  /// One of cublasLt's.
  struct Descriptor {
    std::map<int, ArgumentValue> values;  ///< By attribute code.
    std::string_view unsupportedAttribute;
    std::vector<ImportNote> notes;
  };

  /// Lengths and pitches are in bytes. With no `width`, it copies the whole buffer.
  struct Copy {
    Address target, source;
    std::optional<Expr> width;
    Expr height = makeLiteral(1);
    std::optional<Expr> targetPitch, sourcePitch;
  };

  // interpret_statements.cpp
  void interpretNode(const Node& node);
  void interpretSimpleStatement(TokenSpan tokens);
  void executeStatement(TokenSpan tokens);
  void interpretBranch(const Node& node);
  void interpretLoop(const Node& node);
  std::optional<Loop> parseCountedLoop(const std::vector<TokenSpan>& header);
  void declareVariable(const Declarator& declarator);
  VariablePtr makeVariable(const Declarator& declarator);
  void declareEnumerators(TokenSpan list);
  void skipStatement(TokenSpan tokens);
  void declareArray(const Declarator& declarator, Variable& variable);

  // interpret_functions.cpp
  const Function* findCallee(const Expr& call);
  const Function* findBestOverload(std::string_view name, std::span<const Expr> args, const Record* owner);
  VariablePtr findObject(const Expr& expr);
  VariablePtr callUserFunction(const Function& function, const Expr& call);
  VariablePtr enterFunction(const Function& function, const std::vector<Expr>& args, Frame frame);
  std::vector<std::string> bindTemplate(const std::vector<std::string>& names, TokenSpan arguments, Frame& frame);
  void constructObject(const VariablePtr& object, const Record& record, const std::vector<Expr>& args);
  void declareMembers(const Record& record, TokenSpan initializers);
  bool reachesCallSite(TokenSpan tokens, int depth = 0);

  // interpret_expressions.cpp
  VariablePtr lookUpVariable(const std::string& name);
  VariablePtr findVariable(const Expr& expr);
  bool isAddress(const Expr& expr);
  Expr evaluateNumber(const Expr& expr);
  Expr evaluateSizeof(const Expr& expr);
  Address evaluateAddress(const Expr& expr);
  /// Like `evaluateAddress`, but does not record a use of the buffer.
  Address resolveAddress(const Expr& expr);
  void recordUse(const Address& address);
  Address takeAddress(const VariablePtr& variable);
  std::optional<Expr> findRowLength(const Expr& array);
  Address evaluateElementAddress(const Expr& expr);
  void interpretAssignment(const Expr& target, const std::string& symbol, const Expr& value);
  void assignValue(Variable& variable, const Expr& value);
  void setNumber(Variable& variable, Expr value);
  void storeElement(const Address& elementAddress, const Expr& value);
  void recordIndexing(const Address& elementAddress);
  std::string resolveTypeName(const std::string& name) const;

  // interpret_library.cpp
  VariablePtr interpretCall(const Expr& expr);
  bool tryInterpretAllocation(const Expr& call, Variable& result);
  bool tryInterpretContainerMethod(const Expr& call, Variable& result);
  bool tryInterpretFree(const Expr& call);
  Address allocateBuffer(Allocation buffer);
  void allocateInto(const Expr& target, Allocation buffer);
  void interpretDirective(const Node& node);

  // interpret_copies.cpp
  bool tryInterpretCopy(const Expr& call);
  void copyBytes(const std::vector<Expr>& args, bool isPitched);
  void copyElements(const std::vector<Expr>& args, bool isMatrix, bool isUpload);
  Address findCopyAddress(const Expr& argument, std::optional<MemorySpace> memory);
  void copyBuffer(const Copy& request);
  bool tryInterpretPointerCopy(const Copy& request);
  std::optional<ByteRegion> findCopiedRegion(const Copy& request, bool isTarget);
  void linkCopyPeers(const Address& target, const Address& source);
  void recordDownload(const Copy& request, std::optional<ByteRegion> region);
  void recordCopiedLines(const Address& address, LayoutHint hint);
  void writeContents(Allocation& buffer, BufferContents contents, const std::optional<ByteRegion>& region);
  bool tryInterpretFill(const Expr& call);
  void fillBuffer(const Address& first, const Expr& value, const std::optional<Expr>& bytes = {});

  // interpret_descriptors.cpp
  bool tryInterpretDescriptorCall(const Expr& call);
  void setAttribute(const std::vector<Expr>& args);
  /// Null if the code does not show its creation.
  const Descriptor* findDescriptor(const Expr& argument);
  void callCublasLt(const Expr& call, RoutineVariant variant);

  // interpret_sites.cpp
  void callCublas(const Expr& call, RoutineVariant variant);
  void interpretLaunch(TokenSpan tokens);
  void launchKernel(const Function& kernel, TokenSpan templateArguments, const std::vector<Expr>& shape,
                    const std::vector<Expr>& args);
  VariablePtr passArgument(Site& site, const Declarator& parameter, const std::optional<Expr>& argument);
  std::vector<Expr> evaluateExtents(const Expr& expr);
  Loop makeThreadLoop(Site& site);
  void addSite(Site site);
  void addCallSite(Site site, const std::vector<Address>& outputs);

  void addNote(ImportNote::Kind kind, std::string text) { program_.notes.push_back({kind, line_, std::move(text)}); }
  void addFault(HostFault::Kind kind, std::string message) {
    program_.faults.push_back({kind, line_, std::move(message)});
  }
  /// Records that unanalyzed code may have written the buffer.
  void markUnanalyzed(const Address& address, std::string text);
  void consumeBudget(Index stepCount);
  Allocation& getBuffer(const Address& address) { return program_.buffers.at(address.buffer); }

  const Source& source_;
  const SyntaxTree& tree_;
  ProgramInfo& program_;
  std::vector<Frame> frames_{1};
  std::vector<Loop> loops_;
  std::optional<Launch> launch_;
  std::set<const Function*> visitedFunctions_;
  std::map<std::string, TokenSpan> templateArguments_;  ///< The most recent arguments, keyed by function name.
  std::map<std::string, Expr> modes_;
  std::map<int, Descriptor> descriptors_;  ///< By placeholder buffer.
  std::set<int> useDeviceBuffers_;         ///< The buffers that OpenACC's use_device maps to their device copies.
  int unknownBranchDepth_ = 0;             ///< The number of enclosing undecided branches.
  int line_ = 0;
  Index stepCount_ = 0;
};

/// `values` holds the user's values by name. Throws InputError if a limit is exceeded.
ProgramInfo interpretProgram(const Source& source, const SyntaxTree& tree, std::map<std::string, Expr> values);

}  // namespace blascope::frontend
