#include "ui/panes/operands/image_fill.h"

#include <QFileDialog>
#include <QImageReader>
#include <algorithm>
#include <vector>

#include "engine/analysis/synthesis/data_edits.h"
#include "engine/core/base/error.h"
#include "ui/core/background.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

/// Returns the darkness of each pixel on white paper, from 0 to 1, with at most `shape`'s rows and columns.
Matrix readImageDarkness(const QString& path, const Shape& shape) {
  constexpr Index maxPixelExtent = 2048;
  QImageReader reader(path);
  reader.setAutoTransform(true);
  QImage image = reader.read();
  if (image.isNull())
    throw InputError("{} cannot be read as an image: {}.", toNativePath(path), reader.errorString().toStdString());
  const QSize size(std::clamp<Index>(shape.cols, 1, maxPixelExtent), std::clamp<Index>(shape.rows, 1, maxPixelExtent));
  image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).convertToFormat(QImage::Format_ARGB32);
  std::vector<Complex> darkness;
  for (int y = 0; y < image.height(); ++y)
    for (int x = 0; x < image.width(); ++x)
      darkness.emplace_back((255 - qGray(image.pixel(x, y))) * qAlpha(image.pixel(x, y)) / (255.0 * 255));
  return Matrix::fromValues({1, image.height(), image.width()}, darkness);
}

}  // namespace

void fillWithImage(QWidget* parent, Document& document, std::function<int(Case&)> prepareOperand) {
  const QString patterns = "*." + QImageReader::supportedImageFormats().join(" *.");
  const QString path =
      QFileDialog::getOpenFileName(parent, "Fill with an Image", {}, "Images (" + patterns + ");;All files (*)");
  if (path.isEmpty()) return;
  runInBackground(
      parent,
      [&document, path, original = document.getCase(), prepareOperand = std::move(prepareOperand)] {
        Case editedCase = original;
        const int operand = prepareOperand(editedCase);
        const ResolvedOperand storage = resolveOperand(editedCase.operands[operand], evaluateSizes(editedCase.sizes));
        setValues(editedCase.operands[operand], samplePicture(readImageDarkness(path, storage.view.shape), storage));
        return [&document, original, editedCase] {
          if (document.getCase() == original) return document.edit("Fill with an image", editedCase);
          emit document.failed("The image was not used: the case changed meanwhile.");
        };
      },
      [&document](const QString& message) { emit document.failed(message); });
}

}  // namespace blascope
