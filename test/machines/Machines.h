// The real and emulated machines on which tests run compiled code. machines.json lists them, and
// src/execute knows how to build and run a program for each.

#ifndef AOTC_TEST_MACHINES_MACHINES_H
#define AOTC_TEST_MACHINES_MACHINES_H

#include "execute/Workspace.h"
#include "targets/Target.h"

#include <ostream>
#include <string>
#include <vector>

namespace aotc::test {

struct Machine {
  std::string name;
  /// Both are empty for the host.
  std::string triple, cpu;
  /// The starts of the shell commands that build a C program and that run it.
  std::string cc, run;
  /// Whether the host only stands in for `cpu`; see StandIn.h.
  bool isStandIn = false;

  targets::Target target() const;
};

const std::vector<Machine> &machines();
/// They run only what `GuardedModel` compiles.
const std::vector<Machine> &standIns();
const Machine &machineNamed(llvm::StringRef name);

/// Prints the name with `_` for `-`, so that testing::PrintToStringParamName() can name a test.
std::ostream &operator<<(std::ostream &out, const Machine &machine);

/// A temporary folder that ends the test if it cannot be set up.
class Workspace {
public:
  Workspace();

  std::string pathOf(llvm::StringRef file) const { return folder.pathOf(file); }
  void write(llvm::StringRef file, llvm::StringRef contents) const;
  llvm::Expected<std::string> read(llvm::StringRef file) const { return folder.read(file); }

  /// Runs a shell command in the folder, and gives what it printed on both streams. It is an error
  /// if the command fails or hangs.
  llvm::Expected<std::string> shell(const llvm::Twine &command) const;
  /// Builds `inputs` (files and flags) into a program, and runs that. A warning is an error.
  llvm::Expected<std::string> buildAndRun(const Machine &machine, const llvm::Twine &inputs) const;

private:
  execute::Workspace folder;
};

} // namespace aotc::test

#endif // AOTC_TEST_MACHINES_MACHINES_H
