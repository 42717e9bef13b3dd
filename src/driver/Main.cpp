// The `aotc` command.

#include "driver/Compile.h"
#include "driver/OutputFiles.h"
#include "import/Import.h"
#include "support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

#include <CLI/CLI.hpp>

using namespace aotc;
using llvm::StringRef;

namespace {

enum ExitCode { Success, Refused, MalformedCommand };

struct Command {
  std::string model, objectPath;
  std::string triple, cpu, features;
  import::Options importing;
  driver::CompileOptions compiling;
};

} // namespace

static int report(StringRef message, ExitCode code) {
  for (StringRef line : llvm::split(message, '\n'))
    llvm::WithColor::error(llvm::errs(), "aotc") << line << "\n";
  return code;
}

static import::InputShape parseInput(StringRef text) {
  auto malformed = [&] {
    return CLI::ValidationError("--input", "'" + text.str() +
                                               "' is not like NAME=1,49,10, or NAME= for a scalar");
  };
  auto [name, sizes] = text.rsplit('=');
  if (name.empty() || name == text)
    throw malformed();
  import::InputShape input{name.str()};
  if (!sizes.empty())
    for (StringRef size : llvm::split(sizes, ','))
      if (size.trim().getAsInteger(10, input.shape.emplace_back()) || input.shape.back() < 0)
        throw malformed();
  return input;
}

static std::string checkName(const std::string &name) {
  bool isValid = !name.empty() && !llvm::isDigit(name[0]) && emit::toIdentifier(name) == name;
  return isValid ? "" : "'" + name + "' is not a C identifier";
}

static void addExternOp(import::Options &options, StringRef text) {
  auto [op, function] = text.rsplit('=');
  if (op.empty() || !checkName(function.str()).empty())
    throw CLI::ValidationError("--extern-op", "'" + text.str() + "' is not like OP=c_function");
  if (!options.externOps.try_emplace(op, function).second)
    throw CLI::ValidationError("--extern-op", "'" + op.str() + "' is given twice");
}

static std::string checkObjectPath(const std::string &path) {
  return llvm::sys::path::extension(path) == ".o" || llvm::sys::path::extension(path) == ".obj"
             ? ""
             : "'" + path + "' must end in .o or .obj";
}

static void addOptions(CLI::App &app, Command &command) {
  app.add_option("MODEL", command.model, "A SavedModel, a GraphDef, a .tflite file or MLIR text");
  app.add_option("-o", command.objectPath, "The object to write; the header goes beside it")
      ->type_name("PATH.o")
      ->check(checkObjectPath);
  app.add_option("--name", command.compiling.name,
                 "The prefix of every symbol and macro [the stem of -o]")
      ->type_name("NAME")
      ->check(checkName);
  app.add_option("--target", command.triple, "As LLVM spells it [this machine's]")
      ->type_name("TRIPLE");
  app.add_option("--cpu", command.cpu, "A CPU that LLVM knows, or 'native' [the target's baseline]")
      ->type_name("CPU");
  app.add_option("--features", command.features, "Changes to the CPU's features")
      ->type_name("+A,-B");
  app.add_option_function<std::vector<std::string>>(
         "--input",
         [&](const std::vector<std::string> &inputs) {
           for (const std::string &input : inputs)
             command.importing.inputs.push_back(parseInput(input));
         },
         "Fixes an input's shape; in a GraphDef, any tensor can become an input")
      ->type_name("NAME=1,49,10")
      ->allow_extra_args(false);
  app.add_option("--output", command.importing.outputs,
                 "Picks an output [the signature's, or a GraphDef's sinks]")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--signature", command.importing.signatures,
                 "Picks a signature [all whose tensors are numeric]")
      ->type_name("KEY")
      ->allow_extra_args(false);
  app.add_option("--op-library", command.importing.opLibraries,
                 "Defines ops that aotc does not know, as functions of those that it does")
      ->type_name("FILE.mlir")
      ->allow_extra_args(false);
  app.add_option_function<std::vector<std::string>>(
         "--extern-op",
         [&](const std::vector<std::string> &ops) {
           for (const std::string &op : ops)
             addExternOp(command.importing, op);
         },
         "Runs an op, or the host transfer with that key, by calling a C function")
      ->type_name("OP=c_function")
      ->allow_extra_args(false);
  constexpr int mostThreads = 256;
  app.add_option("--threads", command.compiling.threading.threads,
                 "The most threads that one call may use [1]")
      ->type_name("N")
      ->check(CLI::Range(1, mostThreads).description(""));
  app.add_option("--dump-ir", command.compiling.dumpFolder, "Writes the IR after each pass there")
      ->type_name("DIR");
  app.set_version_flag("--version", "aotc " AOTC_VERSION);
  app.footer("Examples:\n"
             "  aotc saved_model -o kws.o\n"
             "  aotc frozen.pb -o kws.o --input Mfcc=1,49,10 --output labels\n"
             "  aotc model.tflite -o kws.o --target aarch64-linux-gnu --cpu cortex-a76");
}

static std::string defaultName(StringRef objectPath) {
  std::string name = emit::toIdentifier(llvm::sys::path::stem(objectPath));
  return checkName(name).empty() ? name : "model_" + name;
}

static llvm::Error compileModel(Command &command, const targets::Target &target) {
  driver::CompileOptions &options = command.compiling;
  if (options.name.empty())
    options.name = defaultName(command.objectPath);
  if (!options.dumpFolder.empty())
    if (std::error_code error = llvm::sys::fs::create_directories(options.dumpFolder))
      return refuse("cannot create '{0}': {1}", options.dumpFolder, error.message());

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto module = import::importModel(context, command.model, command.importing);
  if (!module)
    return module.takeError();
  auto compiled = driver::compile(std::move(*module), target, options);
  if (!compiled)
    return compiled.takeError();

  llvm::SmallString<128> headerPath(command.objectPath);
  llvm::sys::path::replace_extension(headerPath, "h");
  return driver::writeFiles(
      {{command.objectPath, StringRef(compiled->object.data(), compiled->object.size())},
       {headerPath.str().str(), compiled->header}});
}

int main(int argc, char **argv) {
  CLI::App app("Compiles a model into a native object and a C header.", "aotc");
  Command command;
  addOptions(app, command);
  CLI::App *listTargets =
      app.add_subcommand("targets", "Lists the CPUs, with the registers and instructions of each");
  listTargets->add_option("--target", command.triple, "Only those of one architecture")
      ->type_name("TRIPLE");
  try {
    app.parse(argc, argv);
    if (!*listTargets && (command.model.empty() || command.objectPath.empty()))
      throw CLI::RequiredError(command.model.empty() ? "MODEL" : "-o PATH.o");
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    return report(std::string(error.what()) + "; see aotc --help", MalformedCommand);
  }

  if (*listTargets) {
    llvm::Expected<std::string> list = targets::describeCpus(command.triple);
    if (!list)
      return report(toString(list.takeError()), MalformedCommand);
    llvm::outs() << *list;
    return Success;
  }

  auto target = targets::Target::create(command.triple, command.cpu, command.features);
  if (!target)
    return report(toString(target.takeError()), MalformedCommand);
  if (llvm::Error error = compileModel(command, *target))
    return report(toString(std::move(error)), Refused);
  return Success;
}
