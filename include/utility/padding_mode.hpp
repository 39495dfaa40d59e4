#pragma once

namespace pleat {

// What the padding holds: zeros, the input mirrored about its ends, those ends repeated, or the input's other end.
enum class PaddingMode { zeros, reflect, replicate, circular };

}  // namespace pleat
