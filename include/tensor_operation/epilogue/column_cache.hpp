// Keeps a tile's columns of an epilogue's tensors that repeat down the rows, as a bias does, in shared memory.
#pragma once

#include "../copy/window.hpp"

namespace pleat::detail {

template <class View>
PLEAT_HOST_DEVICE constexpr bool repeats_down_the_rows() {
  constexpr Profile down = static_analysis<View>.dims[0];
  return repeats(down);
}

// sum * factor + addend
struct MultiplyAdd {
  float factor;
  float addend;
};

// An epilogue with more than four tensors keeps its own.
//
// An epilogue may offer to run in two steps. fold(values) folds a column's element of each tensor, or zero where it
// has no data, into a MultiplyAdd. Then that alone is cached. finish(sums, reader, round) does the rest, and calls
// round().
template <class Epilogue, int Columns, int Threads>
class ColumnCache {
  using Values = Array<float, Epilogue::tensors>;

 public:
  static constexpr bool folds = requires(const Epilogue& epilogue) { epilogue.fold(Values{}); };

 private:
  static constexpr int lines = folds ? 2 : Epilogue::tensors <= 4 ? Epilogue::tensors : 0;
  static constexpr int turns = ceil_div(Columns, Threads);

  template <class AnyTensor>
  static constexpr bool holds = lines > 0 &&
                                repeats_down_the_rows<typename AnyTensor::View>() && is_read_only<AnyTensor> &&
                                !same<typename AnyTensor::Element, OwnOffset>;

 public:
  static constexpr int shared_bytes = lines * Columns * sizeof(float);
  using Fetched = Array<Array<uint32, Epilogue::tensors>, turns>;

  PLEAT_DEVICE ColumnCache(char* shared, int thread) : lines_(reinterpret_cast<float*>(shared)), thread_(thread) {}

  // Starts to load the columns from `first` on.
  template <class Index>
  [[nodiscard]] PLEAT_DEVICE Fetched fetch(const Epilogue& epilogue, Index first) const {
    Fetched words{};
    each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& tensor, int line) {
      PLEAT_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        const typename AnyTensor::View::Indices at{0, static_cast<typename AnyTensor::View::Index>(first + own(turn))};
        const bool wanted = own(turn) < Columns && tensor.data != nullptr && tensor.view.valid(at);
        words[turn][line] = global_load<1>(tensor.buffer(), tensor.view.offset(at), wanted).words[0];
      }
    });
    return words;
  }

  // Ends what fetch() began, once nobody reads the last columns any more.
  PLEAT_DEVICE void deposit(const Epilogue& epilogue, const Fetched& words) const {
    PLEAT_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if (own(turn) >= Columns) break;
      [[maybe_unused]] Values values{};
      each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& /*tensor*/, int line) {
        using T = typename AnyTensor::Element;
        const auto value = convert<float>(Vector<T, 1>{{static_cast<Word<sizeof(T)>>(words[turn][line])}});
        if constexpr (folds) {
          values[line] = value[0];
        } else {
          shared_store(lines_ + layout().offset({line, own(turn)}), value);
        }
      });
      if constexpr (folds)
        shared_store(lines_ + layout().offset({0, own(turn)}), bit_cast<Vector<float, 2>>(epilogue.fold(values)));
    }
  }

  // The epilogue, with a shared tensor of the deposited columns in place of each that is held.
  [[nodiscard]] PLEAT_DEVICE auto serve(const Epilogue& epilogue) const {
    return each_held(epilogue, [](const auto& /*tensor*/, int /*line*/) {});
  }

  // Of an even column and the next.
  [[nodiscard]] PLEAT_DEVICE Array<MultiplyAdd, 2> folded(int column) const {
    return bit_cast<Array<MultiplyAdd, 2>>(shared_load<4>(lines_ + layout().offset({0, column})));
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto layout() {
    return strided(term<"line">(Constant<greater(lines, 1)>{}, Constant<(folds ? 1 : Columns)>{}),
                   term<"column">(Constant<Columns>{}, Constant<(folds ? lines : 1)>{}));
  }

  [[nodiscard]] PLEAT_DEVICE int own(int turn) const { return thread_ + turn * Threads; }

  template <class Visit>
  PLEAT_DEVICE auto each_held(const Epilogue& epilogue, const Visit& visit) const {
    int count = 0;
    return epilogue.seen_through([&]<class AnyTensor>(const AnyTensor& tensor) {
      if constexpr (holds<AnyTensor>) {
        visit(tensor, count);
        return shared_tensor(lines_ + layout().offset({count++, 0}), packed(dim<"column">(Constant<Columns>{})));
      } else {
        return tensor;
      }
    });
  }

  float* lines_;
  int thread_;
};

}  // namespace pleat::detail
