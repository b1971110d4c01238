#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/executor.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/runtime/channel.hpp"
#include "pipeline/runtime/product_options.hpp"

namespace swathe::pipeline {

/// The largest tile that a chain is planned for, without its halo.
struct TileSize {
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t bands = 0;
  std::size_t classes = 0;  ///< In the legend.
};

/// Makes host memory readable by primitives, and gives its address there.
using LoadBytes = std::function<const void*(std::span<const std::byte> host)>;

/// What the stages of one chain have declared so far.
struct ChainLayout {
  const kernels::Executor& exec;
  TileSize size;
  const ProductOptions& products;
  LoadBytes load = {};  ///< Without it, arrays stay where they are.
  std::vector<Channel> channels = {};
  std::size_t output_bytes = 0;
};

/// What one stage has declared.
struct StageNeeds {
  struct Use {
    enum class Kind { read, optional, write };

    std::string name;
    Kind kind = Kind::read;
  };

  std::vector<Use> uses = {};
  std::size_t halo_lines = 0;
  std::size_t model_bytes = 0;
  std::size_t scratch_bytes = 0;
  bool is_pixelwise = false;
  bool is_kept = false;
};

/// Where a stage says, once, what it reads and writes. Whatever does not fit the stages before it
/// throws std::invalid_argument.
///
/// A stage is constructed more than once: first to learn what it needs, and again with its halo.
class Planner {
 public:
  /// `halo_lines` are those that the stage will run with.
  explicit Planner(ChainLayout& layout, std::size_t halo_lines = 0)
      : layout_(layout), halo_lines_(halo_lines) {}

  const kernels::Executor& exec() const { return layout_.exec; }
  const ProductOptions& products() const { return layout_.products; }
  /// The most that the stage will see, its halo included.
  std::size_t lines() const { return layout_.size.lines + 2 * halo_lines_; }
  std::size_t samples() const { return layout_.size.samples; }
  std::size_t pixels() const { return lines() * samples(); }
  std::size_t rows(const Shape& shape) const { return shape.rows(lines(), samples()); }
  std::size_t bands() const { return layout_.size.bands; }
  std::size_t classes() const { return layout_.size.classes; }

  bool has(std::string_view name) const { return find_channel(layout_.channels, name) != nullptr; }
  /// Likewise, for a channel that the stage can do without: no earlier stage runs for its sake.
  bool may_use(std::string_view name);

  /// The latest channel of this name, which must have this shape if one is given.
  template <class T>
  Input<T> read(std::string_view name, std::optional<Shape> shape = {}, Halo halo = {}) {
    return port<const T>(add_reader(name, ElementType::of<T>(), shape, halo));
  }
  template <class T>
  Input<T> read(std::string_view name, Halo halo) {
    return read<T>(name, std::nullopt, halo);
  }
  template <class T>
  Input<T> read_if_present(std::string_view name, std::optional<Shape> shape = {}) {
    return may_use(name) ? read<T>(name, shape) : Input<T>{};
  }

  /// A new channel. For later stages it hides any other of its name.
  template <class T>
  Output<T> write(std::string_view name, Shape shape, Channel::Kind kind = Channel::Kind::tile) {
    return port<T>(add_channel({std::string(name), kind, ElementType::of<T>(), shape}));
  }
  /// Memory that no other stage sees.
  template <class T>
  Output<T> temporary(Shape shape) {
    return write<T>("", shape);
  }
  /// Reads a channel, and changes it in place.
  template <class T>
  Output<T> modify(std::string_view name, std::optional<Shape> shape = {}, Halo halo = {}) {
    const Output<T> changed = port<T>(add_reader(name, ElementType::of<T>(), shape, halo));
    alias(name, changed);
    return changed;
  }
  /// A channel that each tile leaves to the next. It begins as zeros, and outlasts a restart.
  template <class T>
  Output<T> state(std::string_view name, std::size_t rows, std::size_t cols) {
    return write<T>(name, Shape::fixed(rows, cols), Channel::Kind::state);
  }
  /// Offers a channel under a second name.
  template <class T>
  void alias(std::string_view name, const Port<T>& of) {
    add_channel({.name = std::string(name), .kind = Channel::Kind::alias, .origin = of.index()});
  }

  /// Offers later stages a value of any type. It lives as long as the chain.
  template <class T>
  T& provide(std::string_view name, T value) {
    const auto held = std::make_shared<T>(std::move(value));
    add_channel({.name = std::string(name),
                 .kind = Channel::Kind::constant,
                 .type = ElementType::of<T>(),
                 .shape = Shape::fixed(1, 1),
                 .constant = held,
                 .address = reinterpret_cast<std::byte*>(held.get())});
    return *held;
  }
  template <class T>
  const T& lookup(std::string_view name) {
    const Channel& channel = layout_.channels[add_reader(name, ElementType::of<T>(), {}, {})];
    kernels::require(channel.constant != nullptr, "it looks up '", name, "', which is no constant");
    return *static_cast<const T*>(channel.constant.get());
  }

  /// Host values, which must outlive the stage, as primitives can read them.
  template <class T>
  kernels::MatrixView<const T> load(kernels::MatrixView<T> host) {
    return {static_cast<const T*>(load_bytes(std::as_bytes(host.flat()))), host.rows, host.cols};
  }
  const void* load_bytes(std::span<const std::byte> host);

  /// The most that `run` borrows from the executor's arena.
  void need_scratch(std::size_t bytes) { needs_.scratch_bytes = bytes; }
  /// Says that no line's result depends on another line, so that later stages may have a halo of
  /// what this one writes. Reading with a halo allows that too.
  void work_pixelwise() { needs_.is_pixelwise = true; }
  /// Has the stage run even if nothing reads what it writes.
  void keep() { needs_.is_kept = true; }

  // For the chain.
  const ChainLayout& layout() const { return layout_; }
  StageNeeds& needs() { return needs_; }
  std::size_t add_reader(std::string_view name, ElementType type, std::optional<Shape> shape,
                         Halo halo);

 private:
  template <class T>
  Port<T> port(std::size_t index) const {
    return {index, layout_.channels[index].shape};
  }
  std::size_t add_channel(Channel channel);

  ChainLayout& layout_;
  std::size_t halo_lines_;
  StageNeeds needs_;
};

}  // namespace swathe::pipeline
