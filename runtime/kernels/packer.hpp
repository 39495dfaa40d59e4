// Makes an entry of the catalogue from PackFilter.
#pragma once

#include <pleat/tensor_operation/kernel/pack_filter.hpp>

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Variant V>
void pack_filter(const Launch& arguments) {
  const LaunchViews<T, Variant{.rank = V.rank, .any_filter = true, .tap_columns = V.tap_columns}> views(arguments);
  const auto problem = views.correlation();
  const auto rows = views.filter_rows(static_cast<T*>(arguments.result));
  const auto pack = [&]<Along Lanes>() {
    const PackFilter<Lanes, Plain<decltype(problem)>, Plain<decltype(rows)>> kernel(problem, rows);
    launch(kernel, kernel.blocks(), arguments.stream);
  };
  if constexpr (!V.tap_columns) {
    if (arguments.task.filter.k < arguments.task.filter.c) return pack.template operator()<Along::row>();
  }
  pack.template operator()<Along::k>();
}

template <class T, Variant V>
void add_packer(KernelList& list) {
  Variant variant = V;
  variant.role = Role::pack_filter;
  list.push_back({.type = type_of<T>, .variant = variant, .config = {}, .launch = pack_filter<T, V>});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
