// The header of a .npy file is read rightly, or refused with the cause.
#include "core/base/npy.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/npy_file.hpp"

namespace gpuvet::testing {
namespace {

NpyHeader parse(const std::string& file) { return parse_npy_header(file, file.size()); }

void refused(const std::string& file, const std::string& cause) {
  std::string message = "it was read";
  try {
    parse(file);
  } catch (const NpyError& error) {
    message = error.what();
  }
  BOOST_TEST(message.find(cause) != std::string::npos, message << ", and not: " << cause);
}

const std::string eight(8, '\0');

}  // namespace

BOOST_AUTO_TEST_SUITE(npy)

BOOST_AUTO_TEST_CASE(what_is_written_is_read_and_no_part_of_it) {
  for (int index = 0; index <= static_cast<int>(Type::f64); ++index) {
    const auto type = static_cast<Type>(index);
    const std::vector<std::uint64_t> extents = {3, 1, 2};
    const std::string file = npy_header(type, extents) + std::string(6 * size_of(type), 'x');
    const NpyHeader header = parse(file);
    BOOST_TEST(
        (header.type == type && header.extents == extents && header.count == 6 && header.offset == 128));
    for (size_t size = 0; size < file.size(); ++size)
      BOOST_CHECK_THROW(parse(file.substr(0, size)), NpyError);
  }
}

BOOST_AUTO_TEST_CASE(every_version_and_spelling) {
  for (const char version : {'\1', '\2', '\3'})
    BOOST_TEST(
        parse(npy_file(R"({"shape":(2L,),"fortran_order":True,"descr":">f4"})", eight, version)).big_endian);
  BOOST_TEST(parse(npy_of("<f8", "()", eight)).count == 1U);
  BOOST_TEST((parse(npy_of("|b1", "(8,)", eight)).type == Type::u8));
  const NpyHeader complex = parse(npy_of("<c8", "(1,)", eight));
  BOOST_TEST((complex.type == Type::f32 && complex.count == 2));
}

BOOST_AUTO_TEST_CASE(the_rest_is_refused_with_its_cause) {
  refused(npy_file("{'descr': '<u2', 'fortran_order': True, 'shape': (2, 2)}", eight), "Fortran order");
  refused(npy_file("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (1,)}", eight), "structured");
  refused(npy_file("{'descr': '<f8', 'shape': (1,)}", eight), "needs descr, fortran_order");
  refused(npy_file("{'descr': '<f8', 'descr': '<i8'}", eight), "extra key");
  refused(npy_file("{}", eight, 4), "version 4.0");
  refused(npy_file(std::string(70000, ' '), eight, 2), "limit of 64 KiB");
  refused(npy_of("|O", "(1,)", eight), "Python objects");
  for (const std::string type : {"<U2", "<f16", "<c32", "<M8[s]", "|V8", ""})
    refused(npy_of(type, "(1,)", eight), "'" + type + "'");
  refused(npy_of("=f8", "(1,)", eight), "byte order");
  refused(npy_of("<f8", "(0,)", ""), "no element");
  refused(npy_of("<f8", "(-1,)", eight), "damaged");
  refused(npy_of("<f8", "(2,)", eight), "cut short");
  refused(npy_of("<f4", "(1,)", eight), "more than one array");
  refused(npy_of("<f8", "(2305843009213693953,)", eight), "no file could hold");
  refused("PK\3\4", "archive");
  refused("version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gpuvet::testing
