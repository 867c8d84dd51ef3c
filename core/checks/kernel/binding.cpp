#include "core/checks/kernel/binding.hpp"

#include <fmt/core.h>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace gpuvet::kernel {
namespace {

using Types = std::vector<std::optional<Type>>;

[[noreturn]] void misfit(const Signature& signature, size_t position, std::string_view problem) {
  throw SuiteError(fmt::format("argument {} of {}: {}", position + 1, signature.text, problem));
}

// Takes each buffer's type from the parameter that it is passed to, unless it has one already.
void match_arguments(const Spec& spec, const Launch& launch, const Signature& signature, Types& types) {
  if (launch.arguments.size() != signature.parameters.size()) {
    throw SuiteError(fmt::format("{} takes {}, and the launch gives {}", signature.text,
                                 counted(signature.parameters.size(), "argument"), launch.arguments.size()));
  }
  for (size_t position = 0; position < launch.arguments.size(); ++position) {
    const Parameter& parameter = signature.parameters[position];
    if (std::holds_alternative<ByValue>(launch.arguments[position]) && (parameter.pointer || parameter.type))
      misfit(signature, position,
             fmt::format("by_value is for a struct, and {} is none", parameter.spelling));
    const auto* buffer = std::get_if<BufferIndex>(&launch.arguments[position]);
    if (buffer == nullptr) continue;
    const std::string& name = spec.buffers[*buffer].name;
    if (!parameter.pointer)
      misfit(signature, position,
             fmt::format("{} is a buffer, and {} is no pointer", name, parameter.spelling));
    std::optional<Type>& type = types[*buffer];
    if (!type) type = parameter.type;
    if (type && !parameter.accepts(*type)) {
      misfit(signature, position,
             fmt::format("{} holds {}, which contradicts {}", name, name_of(*type), parameter.spelling));
    }
  }
}

// Buffers that are swapped or compared have one type.
void share_types(const Spec& spec, Types& types) {
  std::vector<Swap> pairs = swaps_of(spec.schedule);
  for (const Expectation& expectation : spec.expectations) {
    if (const auto* same = std::get_if<SameAs>(&expectation.form))
      pairs.push_back({expectation.buffer, same->other});
  }
  for (size_t round = 0; round < pairs.size(); ++round) {
    for (const auto [a, b] : pairs) {
      if (!types[a]) types[a] = types[b];
      if (!types[b]) types[b] = types[a];
      if (types[a] == types[b]) continue;
      throw SuiteError(fmt::format("{} holds {} and {} holds {}, so they cannot be swapped or compared",
                                   spec.buffers[a].name, name_of(*types[a]), spec.buffers[b].name,
                                   name_of(*types[b])));
    }
  }
}

// A buffer that no kernel sees only feeds expressions, and those are computed in double.
Type fallback_type(const Spec& spec, BufferIndex index) {
  const Buffer& buffer = spec.buffers[index];
  const bool raw = buffer.contents && (std::holds_alternative<Bits>(*buffer.contents) ||
                                       std::holds_alternative<File>(*buffer.contents));
  if (!raw && !is_reached(spec, index)) return Type::f64;
  throw SuiteError(
      fmt::format("state the type of {}: no kernel takes it as a pointer to a scalar", buffer.name));
}

}  // namespace

Binding bind(const Spec& spec, const Compiled& build, std::uint64_t seed) {
  Binding binding;
  Types types;
  for (const Buffer& buffer : spec.buffers) types.push_back(buffer.type);
  for (const Launch& launch : spec.launches) {
    binding.signatures.push_back(
        parse_signature(launch.kernel, artefact_of(build, "signature:", launch.kernel)));
    match_arguments(spec, launch, binding.signatures.back(), types);
  }
  share_types(spec, types);
  for (BufferIndex index = 0; index < spec.buffers.size(); ++index) {
    const Buffer& buffer = spec.buffers[index];
    BoundBuffer bound{buffer.name, types[index] ? *types[index] : fallback_type(spec, index),
                      buffer.count.value()};
    bound.scratch = buffer.scratch;
    if (buffer.contents) {
      bound.initial.emplace(*buffer.contents, bound.type, bound.count, digest(buffer.name, seed).low,
                            "buffers." + buffer.name);
    }
    binding.buffers.push_back(std::move(bound));
  }
  return binding;
}

std::uint64_t argument_bits(const Expression& expression, const Signature& signature, size_t position,
                            std::uint64_t step) {
  const Parameter& parameter = signature.parameters[position];
  try {
    if (!parameter.pointer && !parameter.type)
      throw SuiteError(parameter.spelling + " is neither a scalar nor a pointer");
    const Target target = parameter.pointer || is_integer(*parameter.type) ? Target::integer : Target::real;
    const auto step_value = static_cast<double>(step);
    const Column column{&step_value, true};
    double varying = 0;
    if (expression.varies()) expression.evaluate(target, {&column, 1}, {&varying, 1});
    const Number value = expression.varies() ? varying : expression.value(target);
    if (parameter.pointer) {
      if (value != 0)
        throw SuiteError(parameter.spelling + " takes a buffer's name, or 0 for a null pointer");
      return 0;
    }
    if (parameter.base == "bool" && value != 0 && value != 1)
      throw SuiteError("bool cannot hold " + to_text(value));
    return encode_exactly(value, *parameter.type);
  } catch (const std::runtime_error& error) {
    misfit(signature, position, error.what());
  }
}

}  // namespace gpuvet::kernel
