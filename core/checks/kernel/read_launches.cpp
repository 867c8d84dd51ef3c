// The `launch` tables.
#include <fmt/core.h>

#include "core/checks/kernel/read.hpp"

namespace gpuvet::kernel {
namespace {

using Shape = std::array<std::uint64_t, 3>;

// Limits are the driver's to enforce: only what its interface cannot express is refused here.
Shape read_shape(const Reader& reader, const Node* node, std::uint64_t least, std::uint64_t most) {
  Shape shape{1, 1, 1};
  const std::vector<const Node*> sizes = reader.one_or_more(node);
  if (node != nullptr && (sizes.empty() || sizes.size() > 3)) {
    reader.mistake(node->place, "expected one to three dimensions");
    return shape;
  }
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    shape[axis] = reader.whole_number(sizes[axis], least, most).value_or(1);
  return shape;
}

Shape default_block(const Shape& threads) {
  const Shape most = threads[2] > 1 ? Shape{8, 8, 4} : threads[1] > 1 ? Shape{16, 16, 1} : Shape{256, 1, 1};
  return {std::min(threads[0], most[0]), std::min(threads[1], most[1]), std::min(threads[2], most[2])};
}

void read_grid_and_block(const Reader& reader, const Node& table, Launch& launch) {
  const std::uint64_t least = launch.refused == true ? 0 : 1;
  const Node* block_node = table.find("block");
  const Entry* size = reader.one_of(table, {"threads", "grid"});
  Shape block = read_shape(reader, block_node, least, UINT32_MAX);
  Shape grid{1, 1, 1};
  if (size == nullptr || (size->key == "grid" && block_node == nullptr)) {
    reader.missing(table, R"(a launch needs "threads", or "grid" and "block")");
  } else if (size->key == "grid") {
    grid = read_shape(reader, size->value.get(), least, UINT32_MAX);
  } else {
    const Shape threads = read_shape(reader, size->value.get(), 1, INT64_MAX);
    if (block_node == nullptr) block = default_block(threads);
    for (size_t axis = 0; axis < 3; ++axis)
      grid[axis] = (threads[axis] - 1) / std::max<std::uint64_t>(block[axis], 1) + 1;
    // With no device, the block may be a stand-in.
    if (std::ranges::max(grid) > UINT32_MAX && (block_node == nullptr || reader.scope().facts->has_device)) {
      reader.mistake(size->value->place, "that needs 2^32 blocks or more in one dimension");
    }
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    launch.grid[axis] = static_cast<std::uint32_t>(grid[axis]);
    launch.block[axis] = static_cast<std::uint32_t>(block[axis]);
  }
}

ByValue read_by_value(const Reader& reader, const Node& table, std::span<const Buffer> buffers) {
  reader.table(&table, {"by_value"});
  const auto index =
      reader.choice(reader.required(table, "by_value"), with_buffer_names({}, buffers), "buffer");
  if (!index) return {};
  const Buffer& buffer = buffers[*index];
  if (!buffer.type || !buffer.contents) {
    reader.mistake(table.place, "a buffer that is passed by value needs a type and contents");
  } else if (buffer.count.value_or(0) * size_of(*buffer.type) > ByValue::max_bytes) {
    reader.mistake(table.place, fmt::format("at most {} bytes can be passed by value", ByValue::max_bytes));
  }
  return {*index};
}

Argument read_argument(const Reader& reader, const Node& node, std::span<const Buffer> buffers) {
  if (node.as<Table>()) return read_by_value(reader, node, buffers);
  Expression expression =
      reader.expression(&node, with_buffer_names({"step"}, buffers)).value_or(Expression());
  for (BufferIndex index = 0; index < buffers.size(); ++index) {
    const auto variable = static_cast<std::uint32_t>(index + 1);
    if (!expression.uses(variable)) continue;
    if (expression.bare_variable() != variable) {
      reader.mistake(node.place,
                     fmt::format("a buffer is passed by its name alone, as \"{}\"", buffers[index].name));
    }
    return index;
  }
  return expression;
}

std::optional<Swap> read_swap(const Reader& reader, const Node* node, std::span<const Buffer> buffers) {
  const std::vector<const Node*> names = reader.one_or_more(node);
  if (names.size() != 2) {
    reader.mistake(node->place, "expected the names of two buffers");
    return std::nullopt;
  }
  const auto first = reader.choice(names[0], with_buffer_names({}, buffers), "buffer");
  const auto second = reader.choice(names[1], with_buffer_names({}, buffers), "buffer");
  if (!first || !second) return std::nullopt;
  const Buffer& a = buffers[*first];
  const Buffer& b = buffers[*second];
  if (first == second || (a.count && b.count && a.count != b.count) || !a.symbol.empty() ||
      !b.symbol.empty()) {
    reader.mistake(node->place, "a swap needs two different buffers of the same count, and neither a symbol");
  } else if (a.scratch != b.scratch) {
    reader.mistake(node->place, "a scratch buffer can be swapped only with another");
  }
  return std::array{*first, *second};
}

// One pair, or a list of pairs.
std::vector<Swap> read_swaps(const Reader& reader, const Node* node, std::span<const Buffer> buffers) {
  std::vector<const Node*> pairs = reader.one_or_more(node);
  if (!pairs.empty() && !pairs.front()->as<Array>()) pairs = {node};
  std::vector<Swap> swaps;
  for (const Node* pair : pairs) {
    if (const std::optional<Swap> swap = read_swap(reader, pair, buffers)) swaps.push_back(*swap);
  }
  return swaps;
}

// A loop may give these for all of its launches.
Names with_shape_keys(Names keys) {
  keys.insert(keys.end(), {"threads", "grid", "block", "shared_bytes", "shared_opt_in"});
  return keys;
}

NodePtr with_shape_of(const Node& loop, const Node& item) {
  Table shape = loop.entries();
  const Names keys = with_shape_keys({});
  std::erase_if(shape, [&](const Entry& entry) { return std::ranges::count(keys, entry.key) == 0; });
  const Replacement sizes{"", {"threads", "grid"}, {"threads", "grid"}};
  return overlay(std::make_shared<const Node>(Node{loop.place, std::move(shape)}),
                 std::make_shared<const Node>(item), {&sizes, 1});
}

Launch read_launch(const Reader& reader, const Node& table, std::span<const Buffer> buffers) {
  Launch launch{.kernel = reader.text(reader.required(table, "kernel")).value_or("?")};
  if (launch.kernel.empty()) reader.mistake(table.find("kernel")->place, "the kernel's name is empty");
  launch.refused = reader.boolean(table.find("refused"));
  read_grid_and_block(reader, table, launch);
  launch.shared_bytes =
      static_cast<std::uint32_t>(reader.whole_number(table.find("shared_bytes"), 0, UINT32_MAX).value_or(0));
  launch.shared_opt_in = reader.boolean(table.find("shared_opt_in")).value_or(false);
  for (const Node* argument : reader.one_or_more(table.find("args")))
    launch.arguments.push_back(read_argument(reader, *argument, buffers));
  return launch;
}

Stage read_stage(const Reader& reader, const Node& table, bool in_loop, Spec& spec) {
  Stage stage;
  const Node* loop = table.find("loop");
  if (!reader.table(&table,
                    with_shape_keys(loop ? Names{"loop", "repeat", "swap"}
                                         : Names{"kernel", "args", "repeat", "swap", "refused", "loop"})))
    return stage;
  if (const Node* repeat = table.find("repeat"))
    stage.repeat = reader.whole_number(repeat, 1, max_elements).value_or(1);
  stage.swaps = read_swaps(reader, table.find("swap"), spec.buffers);
  if (loop != nullptr) {
    for (const Node* item : reader.one_or_more(loop))
      stage.body.push_back(read_stage(reader, *with_shape_of(table, *item), true, spec));
    if (stage.body.empty()) reader.mistake(loop->place, "the list is empty");
    return stage;
  }
  stage.launch = spec.launches.size();
  const Launch& launch = spec.launches.emplace_back(read_launch(reader, table, spec.buffers));
  if (launch.refused == true && (stage.repeat > 1 || !stage.swaps.empty() || in_loop))
    reader.mistake(table.find("refused")->place, "a launch that is refused neither repeats nor swaps");
  return stage;
}

}  // namespace

void read_launches(const Reader& reader, const Node* tables, Spec& spec) {
  for (const Node* table : reader.one_or_more(tables))
    spec.schedule.body.push_back(read_stage(reader, *table, false, spec));
}

}  // namespace gpuvet::kernel
