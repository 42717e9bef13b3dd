// Checks the atomic sequences, and prints them as the runtime's C header.

#include "targets/generator/Generator.h"
#include "targets/generator/Rows.h"

#include "llvm/ADT/StringExtras.h"

using namespace aotc::tblgen;
using llvm::formatv;
using llvm::Record;
using llvm::StringRef;

using Names = std::vector<StringRef>;

static StringRef spellingOf(const Record *record) { return record->getValueAsString("spelling"); }

static void forEachFunction(const llvm::RecordKeeper &records,
                            llvm::function_ref<void(const Record *, const Record *)> visit) {
  for (const Record *operation : defsOf(records, "AtomicOperation"))
    for (const Record *ordering : operation->getValueAsListOfDefs("orderings"))
      visit(operation, ordering);
}

static Rows sequencesFor(const Record *family, const Record *operation, const Record *ordering) {
  Rows rows = defsOf(family->getRecords(), "Atomic");
  llvm::erase_if(rows, [&](const Record *row) {
    return row->getValueAsDef("family") != family || row->getValueAsDef("operation") != operation ||
           row->getValueAsDef("ordering") != ordering;
  });
  return rows;
}

static Names inputsOf(const Record *operation) {
  Names inputs = {"address"};
  llvm::append_range(inputs, operation->getValueAsListOfStrings("inputs"));
  return inputs;
}

/// The names in each `%[name]`, or `%w[name]` with a modifier, without repeats.
static Names operandsOf(const Record *sequence) {
  Names operands;
  for (StringRef line : sequence->getValueAsListOfStrings("lines")) {
    for (StringRef rest : llvm::drop_begin(llvm::split(line, '%'))) {
      rest = rest.drop_while(llvm::isAlpha);
      if (rest.consume_front("[") && !llvm::is_contained(operands, rest.split(']').first))
        operands.push_back(rest.split(']').first);
    }
  }
  return operands;
}

static void checkSequence(const Record *sequence) {
  const Record *operation = sequence->getValueAsDef("operation");
  const Record *ordering = sequence->getValueAsDef("ordering");
  if (!llvm::is_contained(operation->getValueAsListOfDefs("orderings"), ordering))
    reject(sequence, "C11 has no {0} {1}", spellingOf(ordering), spellingOf(operation));

  Names needed = inputsOf(operation), used = operandsOf(sequence);
  if (operation->getValueAsBit("givesOld"))
    needed.emplace_back("old");
  for (StringRef name : needed)
    if (!llvm::is_contained(used, name))
      reject(sequence, "this {0} does not use %[{1}]", spellingOf(operation), name);
  for (StringRef name : used)
    if (!llvm::is_contained(needed, name) && name != "scratch" && name != "status")
      reject(sequence, "{0} has no operand %[{1}]", spellingOf(operation), name);
}

void aotc::tblgen::checkAtomics(const llvm::RecordKeeper &records) {
  llvm::for_each(defsOf(records, "Atomic"), checkSequence);
  for (const Record *family : defsOf(records, "AtomicFamily")) {
    forEachFunction(records, [&](const Record *operation, const Record *ordering) {
      Rows rows = sequencesFor(family, operation, ordering);
      if (rows.size() != 1)
        reject(rows.empty() ? family : rows.back(), "'{0}' has {1} sequence for a {2} {3}",
               family->getName(), rows.empty() ? "no" : "more than one", spellingOf(ordering),
               spellingOf(operation));
    });
  }
}

static void emitSignature(const Record *operation, const Record *ordering, llvm::raw_ostream &out) {
  Names inputs = operation->getValueAsListOfStrings("inputs");
  out << formatv("\nstatic inline {0} aotc_atomic_{1}_{2}({3}size_t *address",
                 operation->getValueAsBit("givesOld") ? "size_t" : "void", spellingOf(operation),
                 spellingOf(ordering), inputs.empty() ? "const " : "");
  for (StringRef input : inputs)
    out << ", size_t " << input;
  out << ") {\n";
}

static void emitLines(const Record *row, StringRef field, llvm::raw_ostream &out) {
  for (StringRef line : row->getValueAsListOfStrings(field))
    out << "      \"" << line << "\\n\"\n";
}

static void emitSequence(const Record *sequence, llvm::raw_ostream &out) {
  const Record *family = sequence->getValueAsDef("family");
  const Record *operation = sequence->getValueAsDef("operation");
  Names inputs = inputsOf(operation), outputs = operandsOf(sequence);
  llvm::erase_if(outputs, [&](StringRef name) { return llvm::is_contained(inputs, name); });
  auto emitOperands = [&](const Names &names, StringRef modifiers) {
    out << "      : ";
    llvm::interleaveComma(names, out, [&](StringRef name) {
      out << formatv("[{0}] \"{1}{2}\"({0})", name, modifiers,
                     family->getValueAsString("constraint"));
    });
    out << "\n";
  };

  if (!outputs.empty())
    out << "  size_t " << llvm::join(outputs, ", ") << ";\n";
  out << "  __asm__ __volatile__(\n";
  emitLines(family, "prelude", out);
  emitLines(sequence, "lines", out);
  // A retry reads the inputs again, so no output may share a register with one.
  emitOperands(outputs, "=&");
  emitOperands(inputs, "");
  out << R"(      : "cc", "memory")";
  for (StringRef clobber : sequence->getValueAsListOfStrings("clobbers"))
    out << ", \"" << clobber << "\"";
  out << ");\n" << (operation->getValueAsBit("givesOld") ? "  return old;\n" : "") << "}\n";
}

static void emitBuiltin(const Record *operation, const Record *ordering, llvm::raw_ostream &out) {
  std::string order = spellingOf(ordering).upper();
  std::string readOrder = ordering->getValueAsBit("isTotal")    ? order
                          : ordering->getValueAsBit("acquires") ? "ACQUIRE"
                                                                : "RELAXED";
  std::string body = operation->getValueAsString("builtin").str();
  for (const auto &[placeholder, name] :
       {std::pair("READ_ORDER", readOrder), std::pair("ORDER", order)})
    if (size_t position = body.find(placeholder); position != std::string::npos)
      body.replace(position, strlen(placeholder), "__ATOMIC_" + name);
  out << "  " << body << "\n}\n";
}

void aotc::tblgen::emitAtomics(const llvm::RecordKeeper &records, llvm::raw_ostream &out) {
  out << R"(/* Generated by aotc-tblgen from the target descriptions.
 *
 * Atomic operations on a size_t, with C11's orderings. All but a store return the earlier value. */

#ifndef AOTC_ATOMICS_H
#define AOTC_ATOMICS_H

#include <stddef.h>

/* ThreadSanitizer cannot see into assembly. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define AOTC_BUILTIN_ATOMICS 1
#endif
#endif
#if defined(__SANITIZE_THREAD__)
#define AOTC_BUILTIN_ATOMICS 1
#endif

)";
  StringRef directive = "#if";
  for (const Record *family : defsOf(records, "AtomicFamily")) {
    out << formatv("{0} !defined(AOTC_BUILTIN_ATOMICS) && {1}\n\n",
                   std::exchange(directive, "\n#elif"), family->getValueAsString("condition"));
    out << "static inline void aotc_spin_hint(void) {\n  __asm__ __volatile__(\n";
    emitLines(family, "spinHint", out);
    out << "  );\n}\n";
    forEachFunction(records, [&](const Record *operation, const Record *ordering) {
      emitSignature(operation, ordering, out);
      emitSequence(sequencesFor(family, operation, ordering).front(), out);
    });
  }
  out << "\n#else\n\nstatic inline void aotc_spin_hint(void) {}\n";
  forEachFunction(records, [&](const Record *operation, const Record *ordering) {
    emitSignature(operation, ordering, out);
    emitBuiltin(operation, ordering, out);
  });
  out << "\n#endif\n\n#endif\n";
}
