// A test program that has the cases of the folder SUITES. Cases of its own can stand beside them.
#define BOOST_TEST_MODULE consumer
#include <boost/test/unit_test.hpp>
#include <gpuvet/testing/boost_test.hpp>

GPUVET_TEST_SUITE(kernels, Suite(SUITES).options({"--backend", BACKEND}))
