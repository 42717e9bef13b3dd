// The real and emulated machines on which tests run compiled code. machines.json lists them.

#ifndef AOTC_TEST_MACHINES_MACHINES_H
#define AOTC_TEST_MACHINES_MACHINES_H

#include "targets/Target.h"

#include "llvm/ADT/SmallString.h"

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

  targets::Target target() const;
};

const std::vector<Machine> &machines();
const Machine &machineNamed(llvm::StringRef name);

/// Prints the name with `_` for `-`, so that testing::PrintToStringParamName() can name a test.
std::ostream &operator<<(std::ostream &out, const Machine &machine);

/// A temporary folder in which to build and run a program.
class Workspace {
public:
  Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  std::string pathOf(llvm::StringRef file) const;
  void write(llvm::StringRef file, llvm::StringRef contents) const;
  llvm::Expected<std::string> read(llvm::StringRef file) const;

  /// Runs a shell command in the folder, and gives what it printed on both streams. It is an error
  /// if the command fails or hangs.
  llvm::Expected<std::string> shell(const llvm::Twine &command) const;
  /// Builds `inputs` (files and flags) into a program, and runs that. A warning is an error.
  llvm::Expected<std::string> buildAndRun(const Machine &machine, const llvm::Twine &inputs) const;

private:
  llvm::SmallString<64> folder;
};

} // namespace aotc::test

#endif // AOTC_TEST_MACHINES_MACHINES_H
