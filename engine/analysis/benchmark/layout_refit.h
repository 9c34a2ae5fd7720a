#pragma once

#include "engine/model/case/case.h"

namespace blascope {

/// `variant` is `base` with other sizes or strides. Returns it with every constant ld, stride, offset and byte count
/// that has become too small enlarged: a stride keeps the padding that it had in `base`. A call that passed the old
/// stride passes the new one, and any other argument stays, so a mistake in the code is preserved. Throws InputError.
Case refitLayout(const Case& base, Case variant);

}  // namespace blascope
