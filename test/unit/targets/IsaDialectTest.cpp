#include "targets/IsaDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {

class IsaDialectTest : public testing::Test {
protected:
  IsaDialectTest() { context.loadDialect<func::FuncDialect, aotc::targets::IsaDialect>(); }

  /// Parses `op` with three operands of `type`, and gives the verifier's complaint.
  std::string complaintAbout(StringRef op, StringRef type, StringRef attributes = "") {
    std::string complaint;
    ScopedDiagnosticHandler handler(&context,
                                    [&](Diagnostic &diagnostic) { complaint = diagnostic.str(); });
    module = parseSourceString<ModuleOp>(
        llvm::formatv(
            "func.func @f(%x: {1}) {{ \"{0}\"(%x, %x, %x) {2} : ({1}, {1}, {1}) -> {1} return }",
            op, type, attributes)
            .str(),
        &context);
    return complaint;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};

} // namespace

TEST_F(IsaDialectTest, OpsArePure) {
  ASSERT_EQ(complaintAbout("isa.a64_fmla_lane", "vector<4xf32>", "{lane = 3}"), "");
  EXPECT_TRUE(isPure(&module->lookupSymbol<func::FuncOp>("f").front().front()));
}

TEST_F(IsaDialectTest, RefusesAnotherType) {
  EXPECT_EQ(complaintAbout("isa.a64_fmadd", "f64"),
            "'isa.a64_fmadd' op must have the type '(f32, f32, f32) -> f32'");
}

TEST_F(IsaDialectTest, RefusesABadLane) {
  for (StringRef attributes : {"", "{lane = 4}", "{lane = -1}"})
    EXPECT_EQ(complaintAbout("isa.a64_fmla_lane", "vector<4xf32>", attributes),
              "'isa.a64_fmla_lane' op needs a 'lane' from 0 to 3");
}
