// Checks that agree with another device or another backend.
#include "tests/cli/program.hpp"

using namespace gpuvet::testing;

namespace {

struct Witnesses : Program {
  // `more` is added to the keys of the check.
  Finished compare_with(const std::string& witness, const std::string& more = "") {
    write("a.toml", R"([[check]]
name = "scale"
source = '__global__ void scale(float* v, float by) { v[threadIdx.x] *= by; }'
buffers.v = { count = 1024, random = [1, 2] }
launch = { kernel = "scale", threads = 1024, block = 1024, args = ["v", 3] }
control.launch.args = ["v", 3.0000003]
expect.v.agrees_with = ")" +
                        witness + "\"\n" + more);
    return run({"a.toml"});
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(witnesses, Witnesses)

BOOST_AUTO_TEST_CASE(devices_that_agree_pass) {
  environment["GPUVET_HOST_DEVICES"] = "3";
  const Finished done = compare_with("devices");
  BOOST_TEST(done.verdict() == "pass", done.out);
  BOOST_TEST(done.checks().size() == 3U);
}

BOOST_AUTO_TEST_CASE(a_wrong_device_fails_and_so_does_the_one_before_it) {
  environment["GPUVET_HOST_DEVICES"] = "3";
  plant("launch:drop:device=0");
  std::map<std::string, Record> by_device;
  for (const Record& check : compare_with("devices").checks()) by_device[check.at("device")] = check;
  BOOST_TEST(outcome_of(by_device.at("faulty:0")) == "fail:expectation");
  BOOST_TEST(outcome_of(by_device.at("faulty:1")) == "pass");
  BOOST_TEST(matches(by_device.at("faulty:2").at("message"), "compared with faulty:0"));
  BOOST_TEST(matches(by_device.at("faulty:2").at("repeat"), "--device 2 --device 0"));
}

BOOST_AUTO_TEST_CASE(another_backend_shows_a_wrong_answer) {
  plant("");
  BOOST_TEST(compare_with("host").outcome("scale") == "pass");
  plant("launch:drop");
  const Record wrong = compare_with("host").check("scale");
  BOOST_TEST(outcome_of(wrong) == "fail:expectation");
  BOOST_TEST(matches(wrong.at("message"), "compared with host:0: v"));
}

BOOST_AUTO_TEST_CASE(a_backend_that_is_absent_is_no_pass) {
  environment["CUDA_VISIBLE_DEVICES"] = "";
  const Finished done = compare_with("cuda", "required = true\n");
  BOOST_TEST(done.outcome("scale") == "skip");
  BOOST_TEST(matches(done.check("scale").at("message"), "needs the cuda backend"));
  BOOST_TEST(done.status == 3);
}

BOOST_AUTO_TEST_CASE(a_backend_without_textures_or_cooperative_launches_skips_them) {
  plant("create_texture:error=unsupported;launch_cooperative:error=unsupported");
  const Finished done = run({"simulation", "--filter", "*/image", "--filter", "*/cooperative"});
  BOOST_TEST(done.outcome("image") == "skip");
  BOOST_TEST(done.outcome("cooperative") == "skip");
}

BOOST_AUTO_TEST_SUITE_END()
