// The machine that aotc compiles for: a triple, a CPU, and the described rows that apply to them.

#ifndef AOTC_TARGETS_TARGET_H
#define AOTC_TARGETS_TARGET_H

#include "targets/Description.h"

#include "mlir/IR/Value.h"
#include "mlir/IR/ValueRange.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir {
class ImplicitLocOpBuilder;
class RewritePatternSet;
} // namespace mlir

namespace aotc::targets {

class Target {
public:
  /// An empty `triple` is the host's. An empty `cpu` is the triple's described default, and
  /// "native" is this machine's. `features` is empty or like "+a,-b".
  static llvm::Expected<Target>
  create(llvm::StringRef triple, llvm::StringRef cpu, llvm::StringRef features,
         const std::vector<Architecture> &architectures = describedArchitectures());

  const llvm::Triple &triple() const { return targetTriple; }
  llvm::StringRef cpu() const { return cpuName; }
  /// What LLVM needs to be told besides the CPU's name; it ends with the user's features.
  llvm::StringRef features() const { return featureChanges; }
  const Architecture &architecture() const { return *description; }
  bool hasAll(const Features &features) const;

  bool isBigEndian() const { return !targetTriple.isLittleEndian(); }
  /// Whether there is an operating system.
  bool isHosted() const { return targetTriple.isOSLinux(); }
  unsigned pointerBits() const { return targetTriple.getArchPointerBitWidth(); }

  const RegisterFile &floatRegisterFile() const;
  /// The f32 lanes of a float register: 1 for a scalar FPU or soft float.
  int floatLanes() const { return floatRegisterFile().bits / 32; }
  int floatRegisters() const { return floatRegisterFile().count; }
  const RegisterFile &generalRegisterFile() const;
  int generalRegisters() const { return generalRegisterFile().count; }
  /// How many matrices of Meaning::OuterProductAdd fit in registers; 0 without such hardware.
  /// Each one in use takes the place of four float registers.
  int matrixAccumulators() const;
  const Tuning &tuning() const;

  /// Null if the CPU has no such instruction. For the matrix meanings, `type` is that of a row.
  /// With no `source`, any will do.
  const Instruction *find(Meaning meaning, mlir::Type type, mlir::Type source = nullptr) const;
  /// All that the CPU has, the best first.
  llvm::SmallVector<const Instruction *> findAll(llvm::ArrayRef<Meaning> meanings) const;

  std::unique_ptr<llvm::TargetMachine> createMachine() const;
  /// Gives the module and each function that it defines what the back end and linkers expect.
  /// Call it before LLVM optimizes the module.
  /// A function that already names its CPU keeps that CPU and its features.
  void configure(llvm::Module &module) const;

private:
  Target() = default;

  /// The first of `rows` whose features the CPU has, or null.
  template <typename Row>
  const Row *firstThatApplies(const std::vector<Row> &rows) const;

  const Architecture *description = nullptr;
  llvm::Triple targetTriple;
  std::string cpuName;
  std::string featureChanges;
  Features enabled;
};

/// Builds the target's op for `meaning` if it has one for the operands' type, and otherwise the
/// same in arith and vector ops. The operands are scalars or vectors of any length, with f32 for
/// floats. `number` is the lane, shift or width of a meaning that takes one. A constant operand of
/// Maximum or Minimum is cheapest; if it is not yet an op, pass it last.
mlir::Value create(mlir::ImplicitLocOpBuilder &builder, const Target &target, Meaning meaning,
                   mlir::ValueRange operands, int number = 0);

/// Builds `meaning` in arith and vector ops. Maximum and Minimum may take a third operand.
mlir::Value createPortable(mlir::ImplicitLocOpBuilder &builder, Meaning meaning,
                           mlir::ValueRange operands, int number = 0);

/// Patterns from `isa` ops to the LLVM dialect. Their types need no conversion.
void populateIsaLoweringPatterns(mlir::RewritePatternSet &patterns);

/// Lists each CPU that aotc accepts for the triple, with the registers and ops that it gets.
/// An empty triple stands for all the usual ones.
llvm::Expected<std::string> describeCpus(llvm::StringRef triple = "");

/// Adds an internal `i1 ()` function: whether the running CPU has each feature that code for the
/// target may use. It is safe on the architecture's oldest CPU, and true where a program cannot
/// ask.
llvm::Function *buildCpuCheck(llvm::Module &module, const Target &target);

/// Has `function` compiled for the architecture's oldest CPU, so that it can call the CPU check.
/// Other functions are not inlined into it. Leave work on floats to them: that CPU may have no FPU.
void compileForOldestCpu(llvm::Function &function, const Target &target);

} // namespace aotc::targets

#endif // AOTC_TARGETS_TARGET_H
