#include "native_test.h"

namespace kb {
namespace {

// The one portable binary, on CPUs that lack this machine's instructions.
class OldCpu : public NativeTest {
 protected:
  void SetUp() override {
    NativeTest::SetUp();
#if !defined(__x86_64__) || defined(__AVX__) || defined(__SANITIZE_ADDRESS__)
    GTEST_SKIP() << "needs a plain build for baseline x86-64";
#endif
    if (run_command({"sh", "-c", "command -v qemu-x86_64"}).exit_code != 0) {
      GTEST_SKIP() << "qemu-user is not installed";
    }
  }

  void expect_kernels(const std::string& cpu, const std::string& prefix) {
    // Workers are started anew, so they too must go through the emulator.
    const Path wrapper = folder_ / "emulated";
    replace_file(wrapper,
                 "#!/bin/sh\nexec qemu-x86_64 -cpu \"$EMULATED_CPU\" \"$EMULATED\" \"$@\"\n");
    std::filesystem::permissions(wrapper, std::filesystem::perms::owner_all);
    const Outcome outcome =
        run_command({wrapper, "--backend", "native:exe=" + wrapper.string(), "--shape", "48x64x80",
                     "--threads", "1", "--iterations", "1", "-o", "-"},
                    {"EMULATED_CPU=" + cpu, "EMULATED=" + kProgram});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    std::vector<CsvRecord> rows = parse_records(outcome.out);
    ASSERT_EQ(rows.size(), 4);
    for (CsvRecord& row : rows) {
      EXPECT_EQ(row["ok"], "True") << row["note"];
      EXPECT_THAT(row["kernel"], testing::StartsWith(prefix));
    }

    const Outcome properties =
        run_command({"qemu-x86_64", "-cpu", cpu, Path(BUILD_DIR) / "native_properties", "12"});
    EXPECT_EQ(properties.exit_code, 0) << properties.out;
    EXPECT_THAT(properties.out, HasSubstr("tried " + prefix));
  }
};

TEST_F(OldCpu, NehalemGetsThePortableKernels) { expect_kernels("Nehalem", "portable_"); }

TEST_F(OldCpu, HaswellGetsAvx2) {
  if (!AVX2_IS_BUILT) GTEST_SKIP() << "the AVX2 kernels were not built";
  expect_kernels("Haswell", "avx2_");
}

TEST_F(OldCpu, Avx2GoesUnusedUnlessTheSystemSavesItsRegisters) {
  const Outcome outcome =
      run_command({"qemu-x86_64", "-cpu", "Haswell,-xsave", kProgram, "explain"});
  EXPECT_THAT(outcome.out, HasSubstr("portable_"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("avx2_")));
}

}  // namespace
}  // namespace kb
