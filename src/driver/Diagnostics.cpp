#include "driver/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace aotc::driver;

Diagnostics::Diagnostics(MLIRContext &context)
    : handler(&context, [this](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return;
        std::string line = diagnostic.str();
        if (auto node = diagnostic.getLocation()->findInstanceOf<NameLoc>())
          line = "node '" + node.getName().str() + "': " + line;
        if (!llvm::is_contained(lines, line))
          lines.push_back(line);
      }) {}

llvm::Error Diagnostics::takeError() {
  return llvm::createStringError(llvm::join(std::exchange(lines, {}), "\n"));
}
