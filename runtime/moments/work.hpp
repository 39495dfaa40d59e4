// The launches that end in a result's means and variances.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

namespace pleat::detail::moments {

// Reads a result as a matrix (pixel, c), whose pixels are (n, d, h, w) in some order.
struct Reading {
  DataType type = DataType::fp32;
  bool wide = false;  // Else it has 32-bit indices, and the first two lengths are 1.
  Array<int64, 4> lengths{1, 1, 1, 1};
  Array<int64, 4> strides{};
  int64 channel_stride = 0;
  TallyLayout layout{};
  int folds = 1;  // A row has so many pixels.
  NormGradient norm{};
};

// A build has the emulator's, a GPU's, or both.
OwnedLauncher reading_on_emulator(const Reading& reading);
OwnedLauncher reading_on_gpu(const Reading& reading);
std::vector<Step> merging_on_emulator(const TallyLayout& layout, int64 sets, int folds, bool variances);
std::vector<Step> merging_on_gpu(const TallyLayout& layout, int64 sets, int folds, bool variances);

}  // namespace pleat::detail::moments
