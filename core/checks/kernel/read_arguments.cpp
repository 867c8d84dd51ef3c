#include "core/checks/kernel/read_arguments.hpp"

#include <fmt/core.h>

#include "core/base/text.hpp"
#include "core/checks/kernel/keys.hpp"
#include "core/checks/kernel/read.hpp"

namespace gpuvet::kernel {
namespace {

ByValue read_by_value(const Reader& reader, const Node& table, std::span<const Buffer> buffers) {
  reader.table(&table, by_value_keys);
  const auto index = reader.choice(table.find("by_value"), with_buffer_names({}, buffers), "buffer");
  if (!index) return {};
  const Buffer& buffer = buffers[*index];
  if (!buffer.type || !buffer.contents) {
    reader.mistake(table.place, "a buffer that is passed by value needs a type and contents");
  } else if (buffer.count.value_or(0) * size_of(*buffer.type) > ByValue::max_bytes) {
    reader.mistake(table.place, fmt::format("at most {} bytes can be passed by value", ByValue::max_bytes));
  }
  return {*index};
}

Leaf read_leaf(const Reader& reader, const Node& node, std::span<const Buffer> buffers) {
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

std::string directive_for(const Reader& reader, const Node& node) {
  return line_directive(node.place.line, reader.file(node.place));
}

bool is_leaf(const NodePtr& node) { return !node->as<Table>() && !node->as<Array>(); }

void read_members(const Reader& reader, const Node& node, const std::string& path,
                  std::span<const Buffer> buffers, std::vector<Member>& members) {
  const auto* items = node.as<Array>();
  if (node.as<Table>()) {
    for (const Entry& entry : node.entries()) {
      if (!is_identifier(entry.key))
        reader.mistake(entry.place, "a member's name is made of letters, digits and _");
      read_members(reader, *entry.value, path + "." + entry.key, buffers, members);
    }
  } else if (items == nullptr) {
    members.push_back({path, directive_for(reader, node), {read_leaf(reader, node, buffers)}});
  } else if (std::ranges::all_of(*items, is_leaf)) {
    if (items->empty()) reader.mistake(node.place, "the list is empty");
    Member& member =
        members.emplace_back(Member{.path = path, .directive = directive_for(reader, node), .listed = true});
    for (const NodePtr& item : *items) member.values.push_back(read_leaf(reader, *item, buffers));
  } else {
    for (size_t at = 0; at < items->size(); ++at)
      read_members(reader, *(*items)[at], fmt::format("{}[{}]", path, at), buffers, members);
  }
}

Composite read_composite(const Reader& reader, const Node& node, std::span<const Buffer> buffers) {
  Composite composite{directive_for(reader, node)};
  read_members(reader, node, "", buffers, composite.members);
  return composite;
}

}  // namespace

Argument read_argument(const Reader& reader, const Node& node, std::span<const Buffer> buffers) {
  if (node.find("by_value") != nullptr) return read_by_value(reader, node, buffers);
  if (node.as<Table>() || node.as<Array>()) return read_composite(reader, node, buffers);
  return read_leaf(reader, node, buffers);
}

std::vector<Symbol> read_symbols(const Reader& reader, const Node* table, std::span<const Buffer> buffers) {
  std::vector<Symbol> symbols;
  for (const Entry& entry : reader.entries(table)) {
    const Symbol& symbol =
        symbols.emplace_back(Symbol{entry.key, read_composite(reader, *entry.value, buffers)});
    const auto uses_step = [](const Leaf& leaf) {
      return std::holds_alternative<Expression>(leaf) && std::get<Expression>(leaf).varies();
    };
    if (std::ranges::any_of(symbol.value.members, [&](const Member& member) {
          return std::ranges::any_of(member.values, uses_step);
        }))
      reader.mistake(entry.place, "a symbol belongs to no launch, so it cannot use step");
    if (entry.key.empty() || std::ranges::count(buffers, entry.key, &Buffer::symbol) != 0)
      reader.mistake(entry.place, "expected the name of a variable that is no buffer's symbol");
  }
  return symbols;
}

}  // namespace gpuvet::kernel
