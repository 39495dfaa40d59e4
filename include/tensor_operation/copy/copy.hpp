// Copies of a tile between any two tensors of one rank, in global or shared memory, with conversion. Each side uses its
// own widest vectors, so a copy can transpose.
#pragma once

#include "window.hpp"

namespace pleat {

// By the threads of a block, numbered as the shape's thread map has them.
template <class Shape, class Source, class Target>
class BlockCopy {
 public:
  Window<Shape, Source> source;
  Window<Shape, Target> target;

  PLEAT_DEVICE BlockCopy(const Source& from, const typename Source::View::Indices& from_origin, const Target& to,
                         const typename Target::View::Indices& to_origin, int thread = thread_index())
      : source(from, from_origin, thread), target(to, to_origin, thread) {}

  // Two phases, so that other work can hide the loads' latency.
  PLEAT_DEVICE void load() { values_ = source.load(); }
  PLEAT_DEVICE void store() const { target.store(values_); }

  PLEAT_DEVICE void run() {
    load();
    store();
  }

 private:
  typename Window<Shape, Source>::Values values_;
};

// By one thread.
template <class Tile, class Source, class Target>
class ThreadCopy : public BlockCopy<ThreadShape<Tile>, Source, Target> {
 public:
  PLEAT_DEVICE ThreadCopy(const Source& from, const typename Source::View::Indices& from_origin, const Target& to,
                          const typename Target::View::Indices& to_origin)
      : BlockCopy<ThreadShape<Tile>, Source, Target>(from, from_origin, to, to_origin, 0) {}
};

}  // namespace pleat
