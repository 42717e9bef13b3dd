// What the tests of targets share.

#ifndef AOTC_TEST_UNIT_TARGETS_HARNESS_H
#define AOTC_TEST_UNIT_TARGETS_HARNESS_H

#include "targets/Target.h"

#include <gtest/gtest.h>

namespace aotc::test {

/// Fails the test with the error's message, and then gives an empty text.
std::string textOrFail(llvm::Expected<std::string> text);

/// Ends the program if the target is refused.
targets::Target targetFor(llvm::StringRef triple, llvm::StringRef cpu = "",
                          llvm::StringRef features = "");

/// Configures, optimizes and compiles `module` to the bytes of an object file.
std::string compileToObject(llvm::Module &module, const targets::Target &target);

} // namespace aotc::test

#endif // AOTC_TEST_UNIT_TARGETS_HARNESS_H
