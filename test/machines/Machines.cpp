#include "test/machines/Machines.h"

#include "execute/Machine.h"
#include "support/Error.h"
#include "test/machines/StandIn.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace aotc;
using namespace aotc::test;
using llvm::StringRef;

/// For failures of the tests' own set-up, after which no result would mean anything.
static const llvm::ExitOnError orExit("cannot set up the test: ");

static std::string toShell(const execute::Command &command) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::interleave(
      command, out, [&](const std::string &word) { llvm::sys::printArg(out, word, false); }, " ");
  return text;
}

namespace aotc::test {

static bool fromJSON(const llvm::json::Value &value, Machine &machine, llvm::json::Path path) {
  llvm::json::ObjectMapper object(value, path);
  std::string flags;
  if (!(object && object.map("name", machine.name) && object.map("triple", machine.triple) &&
        object.map("cpu", machine.cpu) && object.mapOptional("flags", flags)))
    return false;
  execute::Machine tools = orExit(execute::Machine::forTarget(
      machine.target(), /*emulates=*/!machine.triple.empty(), AOTC_SUPPORT_FOLDER));
  machine.cc = toShell(tools.compiler) + " " + flags;
  machine.run = toShell(tools.emulator);
  return true;
}

} // namespace aotc::test

targets::Target Machine::target() const {
  return isStandIn ? standInFor(cpu) : orExit(targets::Target::create(triple, cpu, ""));
}

const std::vector<Machine> &test::machines() {
  static const auto all = orExit(llvm::json::parse<std::vector<Machine>>(
      orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(AOTC_MACHINES_FILE)))
          ->getBuffer()));
  return all;
}

const std::vector<Machine> &test::standIns() {
  auto standIn = [](const std::string &cpu) {
    const Machine &host = machines().front();
    return Machine{"as-" + cpu, "", cpu, host.cc, host.run, /*isStandIn=*/true};
  };
  // AVX-512 with and without VNNI, and VNNI without AVX-512.
  static const std::vector<Machine> all = {standIn("znver5"), standIn("skylake-avx512"),
                                           standIn("alderlake")};
  return all;
}

const Machine &test::machineNamed(StringRef name) {
  const std::vector<Machine> &all = name.starts_with("as-") ? standIns() : machines();
  auto found = llvm::find_if(all, [&](const Machine &each) { return each.name == name; });
  if (found == all.end())
    orExit(refuse("no test machine is called '{0}'", name));
  return *found;
}

std::ostream &test::operator<<(std::ostream &out, const Machine &machine) {
  std::string name = machine.name;
  llvm::replace(name, '-', '_');
  return out << name;
}

Workspace::Workspace() : folder(orExit(execute::Workspace::create())) {}

void Workspace::write(StringRef file, StringRef contents) const {
  orExit(folder.write(file, contents));
}

llvm::Expected<std::string> Workspace::shell(const llvm::Twine &command) const {
  constexpr unsigned secondsToWait = 300;
  return folder.run({"sh", "-c", ("exec " + command).str()}, secondsToWait);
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
