#include "ui/panes/setup/operation_pane.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QRegularExpression>
#include <QStandardItemModel>
#include <algorithm>

#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/operation_edits.h"
#include "engine/core/base/error.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/built_in_kernels.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/field.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// The elementwise product is a built-in kernel, not a cuBLAS routine. Other items index getFamilies().
constexpr int elementwiseItem = -1;
const Case& getElementwiseProductCase() {
  static const Case source = loadBuiltInKernel("elementwise-product");
  return source;
}

/// Returns the label of each value of flag `param`, starting at 0, and the flag's tooltip.
std::pair<QStringList, QString> getFlagLabels(Param param) {
  switch (getParamKind(param)) {
    case ParamKind::side: return {{"left", "right"}, "The side that A stands on"};
    case ParamKind::triangle: return {{"lower", "upper"}, "The triangle that holds the values"};
    case ParamKind::diagonal: return {{"stored", "ones"}, "Whether the diagonal is stored, or taken to be ones"};
    case ParamKind::epilogue:
      return {{"none", "bias", "ReLU", "bias, ReLU", "GELU", "bias, GELU"}, "What cublasLt applies to the product"};
    default: break;
  }
  const QString matrix = param == Param::transb ? "B" : "A";
  return {{matrix, matrix + "ᵀ", matrix + "ᴴ"}, matrix + " as it is, transposed, or conjugated and transposed"};
}

QString getParamLabel(Param param) {
  switch (param) {
    case Param::alpha: return "α";
    case Param::beta: return "β";
    case Param::uplo: return "triangle";
    case Param::diag: return "diagonal";
    default:
      return getParamKind(param) == ParamKind::operation ? (param == Param::transb ? "op(B)" : "op(A)")
                                                         : toQString(getName(param));
  }
}

}  // namespace

OperationPane::OperationPane(Session& session)
    : session_(session),
      document_(session.getDocument()),
      families_(makeComboBox("Operation", {},
                             [this](int row) {
                               const int item = families_->itemData(row).toInt();
                               if (item != elementwiseItem) return selectFamily(getFamilies()[item]);
                               document_.edit("Pick the elementwise product", getElementwiseProductCase());
                             })),
      types_(makeComboBox("Type", {},
                          [this](int row) {
                            const ElementType type =
                                getOperationChoices(*findCaseFamily(document_.getCase())).types.at(row);
                            changeOperation("Change the type", [&](Operation& operation) { operation.type = type; });
                          })),
      formulaField_(new Field(document_, "formula", [](Case& source, const std::string& text) {
        source.mean = text;
        source.operation.reset();
      })) {
  fillFamilies();
  types_->setToolTip("The type of the operands' elements");
  formulaField_->setHelp(
      "The expected formula, such as C = A*B + C, or Y = relu(X*W + b^T) then P = softmax(Y).\n"
      "Operators: + - * .* ./ \\ / ^T ^H, and blocks such as A[0:4, :]\n"
      "X + b adds b[i] to row i, and X + b^T adds b[j] to column j\n"
      "Elementwise: abs conj real imag exp log sqrt tanh sigmoid relu gelu drelu dgelu\n"
      "Rows and columns: softmax rowsum colsum rowmean colmean rowmax colmax\n"
      "Whole matrices: inv diag sum max batchmax norm argmax argmin");
  formulaField_->setFont(getCodeFont());
  addThemeListener(this, [this] { formulaField_->setFont(getCodeFont()); });

  auto* column = makeColumn(this, 5);
  column->addWidget(new Label("What you want", ColorRole::muted, Label::FontRole::heading));
  column->addLayout(makeRow({families_, types_}, families_));
  column->addWidget(formulaField_);
  column->addLayout(sizeLayout_);
  column->addLayout(optionLayout_);

  connect(&document_, &Document::changed, this, &OperationPane::showCase);
  connect(&session, &Session::resolved, this, &OperationPane::showSizeValues);
  showCase();
}

void OperationPane::fillFamilies() {
  auto* model = static_cast<QStandardItemModel*>(families_->model());
  families_->setPlaceholderText("Custom formula");
  constexpr int ltSection = 4;  // The other sections are the levels.
  for (const int section : {3, ltSection, 2, 1}) {
    auto* heading = new QStandardItem(std::array{"Level 1: vectors", "Level 2: matrix and vector",
                                                 "Level 3: matrix and matrix", "cublasLt"}[section - 1]);
    heading->setFont(makeBoldFont(font()));
    heading->setEnabled(false);
    heading->setForeground(getTheme().accent);
    addThemeListener(this, [heading] { heading->setForeground(getTheme().accent); });
    model->appendRow(heading);
    for (const Family& family : getFamilies())
      if ((family.usesDescriptors ? ltSection : family.level) == section)
        families_->addItem(toQString(family.name) + "  ·  " + toQString(family.summary),
                           static_cast<int>(&family - getFamilies().data()));
  }
  families_->addItem("elementwise  ·  Product x .* y, by a built-in kernel", elementwiseItem);
  families_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  families_->setMinimumContentsLength(12);
  families_->setMaxVisibleItems(26);
  families_->view()->setMinimumWidth(families_->view()->sizeHintForColumn(0) + 24);
}

void OperationPane::selectFamily(const Family& family) {
  document_.edit("Pick " + toQString(family.name), [&](Case& source) {
    if (&family == findCaseFamily(source)) return;
    Operation operation = findOperationByName(family.name);
    if (source.operation || !source.operands.empty())
      operation.type = source.operation ? source.operation->type : source.operands.front().type;
    setOperation(source, operation);
  });
}

void OperationPane::changeOperation(const QString& description, const std::function<void(Operation&)>& change) {
  document_.edit(description, [&](Case& source) {
    Operation operation = *source.operation;
    change(operation);
    setOperation(source, operation);
  });
  showCase();  // A rejected change must not stay displayed.
}

void OperationPane::showCase() {
  const Case& source = document_.getCase();
  const Family* family = findCaseFamily(source);
  auto sizeNames = transformToVector(source.sizes, &Sizes::value_type::first);
  if (auto layoutKey = std::pair(family, std::move(sizeNames)); layoutKey != layoutKey_) {
    layoutKey_ = std::move(layoutKey);
    rebuildFields(source, family);
  }
  families_->setCurrentIndex(family ? families_->findData(static_cast<int>(family - getFamilies().data())) : -1);
  if (!family && !source.kernel.empty() && source.mean == getElementwiseProductCase().mean)
    families_->setCurrentIndex(families_->findData(elementwiseItem));
  formulaField_->showText(toQString(source.mean));
  for (std::size_t i = 0; i < sizeFields_.size(); ++i) sizeFields_[i]->showText(toQString(source.sizes[i].second));
  if (!family) return;
  types_->setCurrentIndex(types_->findText(toQString(getName(source.operation->type))));
  for (const auto& updateOption : optionUpdaters_) updateOption(*source.operation);
}

void OperationPane::showSizeValues() {
  const SizeValues& values = session_.getResolvedCase()->sizes;
  for (std::size_t i = 0; i < sizeFields_.size(); ++i) {
    const auto& [sizeName, text] = document_.getCase().sizes[i];
    const auto entry = values.find(sizeName);
    const bool isLiteral = entry == values.end() || std::to_string(entry->second) == text;
    sizeFields_[i]->setNote(isLiteral ? "" : "= " + QString::number(entry->second));
  }
}

void OperationPane::rebuildFields(const Case& source, const Family* family) {
  clearLayout(sizeLayout_);
  clearLayout(optionLayout_);
  sizeFields_.clear();
  optionUpdaters_.clear();
  for (const auto& size : source.sizes) {
    auto* field =
        new Field(document_, "size " + toQString(size.first),
                  [key = size.first](Case& editedCase, const std::string& text) { editedCase.setSize(key, text); });
    field->setHelp("An integer, or an expression of the other sizes");
    field->setDigitCount(6);
    sizeFields_.push_back(field);
    sizeLayout_->addWidget(makeLabelledControl(toQString(size.first), field, 2));
  }
  types_->setVisible(family);
  if (!family) {
    addNewSizeField();
  } else {
    const OperationChoices choices = getOperationChoices(*family);
    QStringList types;
    for (const ElementType type : choices.types) types << toQString(getName(type));
    setItems(types_, types, -1);
    for (std::size_t i = 0; i < choices.scalars.size(); ++i)
      addScalar(choices.scalars[i], i == 0 ? &Operation::alpha : &Operation::beta);
    for (const Param flag : choices.flags) addFlag(flag);
    if (choices.supportsTf32) {
      auto* tf32 = new QCheckBox("TF32");
      tf32->setAccessibleName("TF32");
      tf32->setToolTip(
          toHtml("Lets tensor cores round each factor to 10 bits: much faster, and accurate to about 3 digits"));
      connect(tf32, &QCheckBox::clicked, this, [this](bool checked) {
        changeOperation("Switch TF32", [&](Operation& operation) { operation.tf32 = checked; });
      });
      optionUpdaters_.emplace_back([tf32](const Operation& operation) {
        const bool applies = getTraits(operation.type).component == ElementType::f32;
        tf32->setEnabled(applies);
        tf32->setChecked(applies && operation.tf32);
      });
      sizeLayout_->addWidget(tf32);
    }
  }
  if (parentWidget()) orderTabsByLayout(parentWidget());
}

void OperationPane::addNewSizeField() {
  auto* sizeEdit = new QLineEdit;
  sizeEdit->setAccessibleName("New size");
  sizeEdit->setPlaceholderText("Name a size: n = 4");
  sizeEdit->setToolTip(toHtml("Type n = 4 and press Enter to name a size for shapes and code. Type n = to remove it."));
  connect(sizeEdit, &QLineEdit::returnPressed, this, [this, sizeEdit] {
    const auto match = QRegularExpression(R"(^\s*([A-Za-z_]\w*)\s*=(.*)$)").match(sizeEdit->text());
    document_.edit("Name a size", [&](Case& source) {
      if (!match.hasMatch()) throw InputError("To name a size, type its name and value, such as n = 4.");
      const std::string key = match.captured(1).toStdString(), value = match.captured(2).trimmed().toStdString();
      source.setSize(key, value);
      if (value.empty()) std::erase_if(source.sizes, [&](const auto& size) { return size.first == key; });
      sizeEdit->clear();
    });
  });
  sizeLayout_->addWidget(sizeEdit);
}

void OperationPane::addScalar(Param param, std::string Operation::* memberPointer) {
  auto* field =
      new Field(document_, "expected " + toQString(getName(param)), [=](Case& source, const std::string& text) {
        if (!parseNumber(text)) throw InputError("{} must be a number, such as 2, -0.5 or 1+2i.", getName(param));
        Operation operation = *source.operation;
        operation.*memberPointer = text;
        setOperation(source, operation);
      });
  field->setHelp(toQString(getName(param)) + ", in the formula and so in the reference too");
  optionUpdaters_.emplace_back(
      [=](const Operation& operation) { field->showText(toQString(operation.*memberPointer)); });
  optionLayout_->addWidget(makeLabelledControl(getParamLabel(param), field, 2));
}

void OperationPane::addFlag(Param param) {
  const auto [labels, help] = getFlagLabels(param);
  auto* box = makeComboBox("expected " + toQString(getName(param)), labels, [this, param](int value) {
    changeOperation("Change " + toQString(getName(param)),
                    [&](Operation& operation) { operation.flags[param] = value; });
  });
  box->setToolTip(help);
  optionUpdaters_.emplace_back([=](const Operation& operation) {
    box->setCurrentIndex(operation.flags.contains(param) ? operation.flags.at(param) : 0);
  });
  optionLayout_->addWidget(makeLabelledControl(getParamLabel(param), box, 2));
}

}  // namespace blascope
