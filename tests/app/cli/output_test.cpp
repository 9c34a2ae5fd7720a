#include "engine/core/base/text.h"
#include "tests/support/program_test.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class Outputs : public ProgramTest {
 protected:
  /// case.toml has a fix, and reads A.csv and seen.csv.
  void SetUp() override {
    ProgramTest::SetUp();
    saveFile("A.csv", "1,2\n3,4\n");
    saveFile("seen.csv", "4\n6\n");
    saveFile("call.cu", "cublasSscal(h, n, &a, x, 1);");
    saveFile("case.toml", R"toml(mean = "y = A*x"
code = "cublasSgemv(h, CUBLAS_OP_N, 2, 2, 1, A, 2, x, 1, 0, y, 1);"
[operands]
A = { type = "f32", shape = [2, 2], order = "row", file = "A.csv" }
x = { type = "f32", shape = [2], fill = 1 }
y = { type = "f32", shape = [2], observed_file = "seen.csv" }
)toml");
  }

  void expectPreserved(const std::string& file, const std::string& arguments) {
    const std::string original = readFile(getPath(file), 1 << 20);
    EXPECT_EQ(runBlascope(arguments), 2) << arguments;
    EXPECT_THAT(err, HasSubstr("cannot write")) << arguments;
    EXPECT_EQ(readFile(getPath(file), 1 << 20), original) << arguments;
  }
};

TEST_F(Outputs, NeverOverwriteAnInputOrItsLinks) {
  ASSERT_EQ(runShell("ln -s A.csv symlink.toml && ln seen.csv hardlink.toml"), 0);
  for (const std::string file : {"A.csv", "seen.csv", "symlink.toml", "hardlink.toml"})
    for (const std::string option : {"check case.toml --fix", "export case.toml --as csv -o"})
      expectPreserved(file, fmt::format("{} {} --device cpu", option, file));
  expectPreserved("case.toml", "export case.toml --as call -o ./case.toml");
  saveFile("post.txt", "cublasSscal(h, n, &a, x, 1);");
  expectPreserved("post.txt", "import post.txt -o ./post.txt");
  expectPreserved("post.txt", "import - -o post.txt <post.txt");
  expectPreserved("A.csv", "capture --report A.csv -- cat A.csv");
  expectPreserved("A.csv", "capture --report A.csv -- true --input=A.csv");
  expectPreserved("A.csv", "capture --read A.csv --report A.csv");
}

TEST_F(Outputs, NeverOverwriteSourceCode) {
  saveFile("script.py", "print(1)\n");
  saveFile("solver.F90", "end\n");
  saveFile("Makefile", "all:\n");
  saveFile("launch", "#!/bin/sh\n");
  saveFile("post.txt", "#include <cublas_v2.h>\n");
  ASSERT_EQ(runShell("ln -s call.cu symlink.toml"), 0);
  for (const std::string file :
       {"call.cu", "script.py", "solver.F90", "Makefile", "launch", "post.txt", "symlink.toml"})
    for (const std::string command :
         {"check case.toml --device cpu --fix {}", "export case.toml --as call -o {}", "import call.cu -o {}",
          "capture --report {} -- true", "capture -o {} -- true", "capture --read run.cap --call 1 --case {}"})
      expectPreserved(file, fmt::format(fmt::runtime(command), file));
}

TEST_F(Outputs, AReportDoesNotReplaceItsCapture) {
  EXPECT_EQ(runBlascope("capture -o run.cap --report ./run.cap -- true"), 2);
  EXPECT_THAT(err, HasSubstr("the same file"));
}

TEST_F(Outputs, AFixReplacesItsOwnCaseThroughASymlink) {
  ASSERT_EQ(runShell("mkdir links && ln -s ../case.toml links/link.toml"), 0);
  ASSERT_EQ(runBlascope("check links/link.toml --device cpu --fix links/link.toml"), 1) << err;
  EXPECT_TRUE(is_symlink(getPath("links/link.toml")));
  EXPECT_THAT(readFile(getPath("case.toml"), 1 << 20),
              testing::AllOf(HasSubstr("CUBLAS_OP_T"), HasSubstr("file = \"A.csv\"")));
}

TEST_F(Outputs, AnExportReplacesItsOwnOutputUntilThatIsEdited) {
  for (const std::string file : {"out.cu", "out.py", "program.txt"}) {
    const std::string command =
        "export case.toml --device cpu -o " + file + (file == "out.py" ? " --as numpy" : " --as program");
    ASSERT_EQ(runBlascope(command), 0) << err;
    const std::string firstExport = readFile(getPath(file), 1 << 20);
    ASSERT_EQ(runBlascope(command + " --fixed"), 0) << err;
    EXPECT_NE(readFile(getPath(file), 1 << 20), firstExport);
    expectPreserved(file, "check case.toml --device cpu --fix " + file);
    saveFile(file, "\n" + firstExport);
    expectPreserved(file, command);
  }
  saveFile("old.csv", "1\n");
  EXPECT_EQ(runBlascope("export case.toml --as csv --operand A -o old.csv"), 0) << err;
  EXPECT_EQ(runShell("blascope export case.toml --as csv --operand A | cmp old.csv"), 0);
}

TEST_F(Outputs, AFailedWriteToStandardOutputIsAnError) {
  saveFile("long.csv", joinStrings(std::vector<std::string>(10'000, "1.5"), "\n"));
  for (const std::string command :
       {"new sgemm", "check case.toml --device cpu", "import call.cu", "export case.toml --as program", "show A.csv",
        "show long.csv --json", "doctor", "--help", "--version"}) {
    EXPECT_EQ(runBlascope(command + " >/dev/full"), 2) << command;
    EXPECT_THAT(err, HasSubstr("cannot write to standard output")) << command;
  }
}

}  // namespace
}  // namespace blascope
