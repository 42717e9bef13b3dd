#include "test/machines/Machines.h"

#include "support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace aotc;
using namespace aotc::test;
using llvm::StringRef;

/// For failures of the tests' own set-up, after which no result would mean anything.
static const llvm::ExitOnError orExit("cannot set up the test: ");

static llvm::Expected<std::string> readFile(const llvm::Twine &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

namespace aotc::test {

static bool fromJSON(const llvm::json::Value &value, Machine &machine, llvm::json::Path path) {
  llvm::json::ObjectMapper object(value, path);
  if (!(object && object.map("name", machine.name) && object.map("triple", machine.triple) &&
        object.map("cpu", machine.cpu) && object.map("cc", machine.cc) &&
        object.map("run", machine.run)))
    return false;
  llvm::SmallVector<StringRef> pieces;
  StringRef(machine.cc).split(pieces, "{here}");
  machine.cc = llvm::join(pieces, AOTC_MACHINES_FOLDER);
  return true;
}

} // namespace aotc::test

targets::Target Machine::target() const { return orExit(targets::Target::create(triple, cpu, "")); }

const std::vector<Machine> &test::machines() {
  static const auto all = orExit(llvm::json::parse<std::vector<Machine>>(
      orExit(readFile(AOTC_MACHINES_FOLDER "/machines.json"))));
  return all;
}

const Machine &test::machineNamed(StringRef name) {
  auto found = llvm::find_if(machines(), [&](const Machine &each) { return each.name == name; });
  if (found == machines().end())
    orExit(refuse("machines.json has no '{0}'", name));
  return *found;
}

std::ostream &test::operator<<(std::ostream &out, const Machine &machine) {
  std::string name = machine.name;
  llvm::replace(name, '-', '_');
  return out << name;
}

Workspace::Workspace() {
  orExit(llvm::errorCodeToError(llvm::sys::fs::createUniqueDirectory("aotc-test", folder)));
}

Workspace::~Workspace() {
  orExit(llvm::errorCodeToError(llvm::sys::fs::remove_directories(folder)));
}

std::string Workspace::pathOf(StringRef file) const { return (folder + "/" + file).str(); }

void Workspace::write(StringRef file, StringRef contents) const {
  orExit(llvm::writeToOutput(pathOf(file), [&](llvm::raw_ostream &out) {
    out << contents;
    return llvm::Error::success();
  }));
}

llvm::Expected<std::string> Workspace::read(StringRef file) const { return readFile(pathOf(file)); }

llvm::Expected<std::string> Workspace::shell(const llvm::Twine &command) const {
  constexpr unsigned secondsToWait = 300;
  // A redirection does not truncate the file.
  write("shell.log", "");
  std::string log = pathOf("shell.log");
  // With exec, it is the command that gets killed after the wait, rather than the shell.
  std::string script = ("cd '" + folder + "' && exec " + command).str();
  int status = llvm::sys::ExecuteAndWait("/bin/sh", {"sh", "-c", script}, /*Env=*/std::nullopt,
                                         {"", log, log}, secondsToWait);
  std::string output = orExit(readFile(log));
  if (status != 0)
    return refuse("`{0}` ended with status {1}:\n{2}", command, status, output);
  return output;
}

llvm::Expected<std::string> Workspace::buildAndRun(const Machine &machine,
                                                   const llvm::Twine &inputs) const {
  llvm::Expected<std::string> warnings = shell(machine.cc + " " + inputs + " -lm -o program");
  if (!warnings)
    return warnings.takeError();
  if (!warnings->empty())
    return refuse("building for {0} gave warnings:\n{1}", machine.name, *warnings);
  return shell(machine.run + " ./program");
}
