// Keeps an epilogue's tensors that repeat down the rows, as a bias does, in shared memory, some columns at a time.
#pragma once

#include "../copy/window.hpp"

namespace pleat::detail {

template <class View>
PLEAT_HOST_DEVICE constexpr bool repeats_down_the_rows() {
  constexpr Profile down = static_analysis<View>.dims[0];
  return down.step.is(0) && down.linear_run == 0 && down.valid_run == 0;
}

// sum * factor + addend
struct MultiplyAdd {
  float factor;
  float addend;
};

// Each thread takes a column, and where that many do not fit, the first Fewest threads do. An epilogue with more
// tensors than fit even then keeps its own.
//
// An epilogue may offer to run in two steps. fold(values) folds a column's element of each tensor, or zero where it
// has no data, into a MultiplyAdd. Then that alone is cached. finish(sums, reader, round) does the rest, and calls
// round().
template <class Epilogue, int Threads, int Fewest, int Bytes>
class ColumnCache {
  using Values = Array<float, Epilogue::tensors>;

 public:
  static constexpr bool folds = requires(const Epilogue& epilogue) { epilogue.fold(Values{}); };

 private:
  static constexpr int lines = folds ? 2 : greater(Epilogue::tensors, 1);
  static constexpr int most_columns = Bytes / lines / int{sizeof(float)};

  template <class AnyTensor>
  static constexpr bool holds = Fewest <= most_columns && repeats_down_the_rows<typename AnyTensor::View>() &&
                                is_read_only<AnyTensor> && !same<typename AnyTensor::Element, OwnOffset>;

 public:
  static constexpr int columns = Threads <= most_columns ? Threads : Fewest;

  PLEAT_DEVICE ColumnCache(char* shared, int thread) : lines_(reinterpret_cast<float*>(shared)), thread_(thread) {}

  // Starts to load the columns from `first` on.
  template <class Index>
  PLEAT_DEVICE void fetch(const Epilogue& epilogue, Index first) {
    each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& tensor, int line) {
      const typename AnyTensor::View::Indices at{0, static_cast<typename AnyTensor::View::Index>(first + thread_)};
      const bool wanted = has_column() && tensor.data != nullptr && tensor.view.valid(at);
      words_[line] = global_load<1>(tensor.buffer(), tensor.view.offset(at), wanted).words[0];
    });
  }

  // Ends what fetch() began, once nobody reads the last columns any more.
  PLEAT_DEVICE void deposit(const Epilogue& epilogue) const {
    [[maybe_unused]] Values values{};
    each_held(epilogue, [&]<class AnyTensor>(const AnyTensor& /*tensor*/, int line) {
      using T = typename AnyTensor::Element;
      const auto value = convert<float>(Vector<T, 1>{{static_cast<Word<sizeof(T)>>(words_[line])}});
      if constexpr (folds) {
        values[line] = value[0];
      } else if (has_column()) {
        shared_store(lines_ + layout().offset({line, thread_}), value);
      }
    });
    if constexpr (folds) {
      static_assert(columns == Threads);
      shared_store(lines_ + layout().offset({0, thread_}), bit_cast<Vector<float, 2>>(epilogue.fold(values)));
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
    return strided(term<"line">(Constant<lines>{}, Constant<(folds ? 1 : columns)>{}),
                   term<"column">(Constant<columns>{}, Constant<(folds ? lines : 1)>{}));
  }

  [[nodiscard]] PLEAT_DEVICE bool has_column() const { return columns == Threads || thread_ < columns; }

  template <class Visit>
  PLEAT_DEVICE auto each_held(const Epilogue& epilogue, const Visit& visit) const {
    int count = 0;
    return epilogue.seen_through([&]<class AnyTensor>(const AnyTensor& tensor) {
      if constexpr (holds<AnyTensor>) {
        visit(tensor, count);
        return shared_tensor(lines_ + layout().offset({count++, 0}), packed(dim<"column">(Constant<columns>{})));
      } else {
        return tensor;
      }
    });
  }

  float* lines_;
  int thread_;
  Array<uint32, Epilogue::tensors> words_{};
};

}  // namespace pleat::detail
