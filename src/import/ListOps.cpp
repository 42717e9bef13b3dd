// Prints docs/ops.md from the tables of supported ops.

#include "import/tflite/Operator.h"
#include "tf/lowering/Lowering.h"

#include "llvm/ADT/StringExtras.h"

using namespace aotc;

static std::string asCode(llvm::SmallVector<llvm::StringRef> names) {
  llvm::sort(names);
  return "`" + llvm::join(names, "`, `") + "`";
}

int main() {
  llvm::outs()
      << "# Supported ops\n\n"
         "`build/bin/aotc-list-ops > docs/ops.md` writes this page from the compiler's "
         "tables.\n[Models](models.md) has the limits on their inputs and attributes.\n\n"
         "## TensorFlow\n\n"
         "Function calls and `NoOp` are supported too, as are `While`, `If`, `Case`, their\n"
         "stateless forms and TensorFlow 1's control flow, which all become the ops with "
         "regions.\n\n"
         "| Family | Ops |\n|---|---|\n";
  for (const tf::Family *family : tf::allFamilies())
    if (!family->title.empty())
      llvm::outs() << "| " << family->title << " | "
                   << asCode(
                          llvm::map_to_vector(family->lowerings, std::mem_fn(&tf::Lowering::kind)))
                   << " |\n";
  auto nameOf = [](const import::Translation &row) -> llvm::StringRef {
    return row.builtin == import::fb::Builtin::CUSTOM ? row.twin : EnumNameBuiltin(row.builtin);
  };
  llvm::outs() << "\n## TensorFlow Lite\n\n"
               << asCode(llvm::map_to_vector(import::allTranslations(), nameOf)) << "\n";
}
