// The target descriptions as C++ tables. aotc-tblgen fills them from descriptions/*.td.

#ifndef AOTC_TARGETS_DESCRIPTION_H
#define AOTC_TARGETS_DESCRIPTION_H

#include <cstdint>
#include <string>
#include <vector>

namespace aotc::targets {

/// What a kernel asks for, whichever instruction provides it.
enum class Meaning {
  /// (a, b, c): a * b + c.
  MultiplyAdd,
  /// (a, b, c) and a lane: a * b[lane] + c.
  MultiplyAddByLane,
  /// (a, b): the greater, or NaN if either is. Zeros of different signs give either.
  Maximum,
  /// (a, b): the lesser, likewise.
  Minimum,
  /// (a, b): booleans, whether a < b. False if either is NaN.
  IsLess,
  /// (condition, a, b): a where the booleans hold, and otherwise b.
  Select,
  /// (i): the nearest f32 to each i32.
  FromInteger,
  /// (i) and a number n: the nearest f32 to each i32 over 2^n.
  FromFixedPoint,
  /// (a): each finite f16 as an f32.
  FromHalf,
  /// (a): the i32 towards zero, saturating, and 0 for NaN.
  ToInteger,
  /// (): a 4x4 matrix of zeros. Its type is the target's business: only pass it to the other
  /// matrix meanings, or carry it round a loop.
  ZeroMatrix,
  /// (a, b, m), where a and b are vector<4xf32>: the matrix m[i][j] + a[i] * b[j].
  OuterProductAdd,
  /// (m) and a lane: the row m[lane] as a vector<4xf32>.
  MatrixRow,

  /// (a, b, c): to each i32 of c, adds the products of a group of neighbouring integers of a and b.
  DotProduct,
  /// The same, where b is unsigned.
  MixedDotProduct,
  /// The same, but each half of a group adds to an i16 of its own, which is a half of the i32. Its
  /// products' sum saturates, and the addition wraps.
  ShortDotProduct,
  /// (a, b, c), where a and b are two groups each: c[2 * i + j] + a[i] . b[j].
  BlockProduct,
  /// (a, b, m), where a and b are four groups each and b is unsigned: m[i][j] + a[i] . b[j]. The
  /// rows of this matrix are the bits of i32s.
  MixedOuterProductAdd,
  /// (a): the low byte of each i16, sign-extended.
  LowBytes,
  /// (a, b), not both -2^31: (a * b + 2^30) >> 31.
  RoundingMultiplyHigh,
  /// (a, b), with b from -31 to 0: a * 2^b, with ties upwards.
  RoundingShift,
  /// (a, b, c): ((a * b + 2^31) >> 32) + c.
  MultiplyHighAdd,
  /// (a, b) and a number n: a + (b >> n).
  AddShifted,
  /// (a) and a width: the nearest signed integer of that width.
  Narrow,
  /// (a, b): a[b[i]], for bytes b that are within the table a.
  LookUp,
};

enum class ElementType { F16, F32, I8, I16, I32 };

struct ValueType {
  ElementType element;
  /// 1 for a scalar.
  int lanes;
};

/// A row applies to a CPU that has all of its features.
using Features = std::vector<std::string>;

/// An op of the `isa` dialect.
struct Instruction {
  std::string name;
  Meaning meaning;
  /// Of the result, and of the factors or the first operand.
  ValueType type, source;
  Features features;
  /// On a typical CPU that has the instruction. Tuning knows the chosen CPU's multiply-add.
  int latency;
  double perCycle;
  std::string intrinsic;
  /// A regular expression that the disassembly matches.
  std::string assembly;
  /// Schema.td explains these three.
  std::vector<std::string> arguments;
  bool hasLaneForm, hasMemoryForm;
};

struct RegisterFile {
  std::string title;
  /// How many registers code may use.
  int count;
  /// Of a register, and of the blocks within which instructions narrow or interleave.
  int bits, blockBits;
  Features features;
  /// Empty, or the order in which a kernel assigns them.
  std::vector<std::string> names;
  /// For any of them in LLVM's inline assembly. Empty where kernels need not ask.
  std::string constraint;
  /// Whether one instruction loads or stores any number of lanes.
  bool hasMasks;
};

/// The numbers from which the scheduler picks tiles.
struct Tuning {
  /// One core's share of each data cache; 0 where there is no such cache.
  int64_t l1Bytes, l2Bytes, cacheLineBytes;
  /// Multiply-adds and loads of a whole float register, and instructions of any kind, in a cycle.
  double multiplyAddsPerCycle, loadsPerCycle, issueWidth;
  /// The cycles from one multiply-add to the next on the same sum.
  int multiplyAddLatency;
  /// The float-unit instructions that bring one f32 from memory to all lanes of a multiply-add's
  /// operand: 1 for a broadcasting (or scalar) load, 2 for a load and a shuffle. It is 0 where the
  /// multiply-add takes the float from a general register, so that an ordinary `ldr` is enough and
  /// no float register is taken up.
  int broadcastLoadCost;
  /// How many vectors can be stored in a row without holding up the multiply-adds that follow; 0 if
  /// no limit is known.
  int storesAtOnce;
  /// The additions of whole float registers that fit in a cycle beside the multiply-adds; 0 where
  /// they would take the same pipes, or more instructions than the core can issue.
  double separateAddsPerCycle;
};

struct TuningRow {
  /// Empty for any CPU.
  std::vector<std::string> cpus;
  Features features;
  Tuning tuning;
};

struct DefaultCpu {
  std::string triplePrefix;
  std::string cpu;
};

enum class ProbeSource { CpuidEax, CpuidEbx, CpuidEcx, CpuidEdx, Xgetbv, AuxiliaryVector };

/// Code for a CPU with any of these features runs only if the source's answer to the key and the
/// subkey, after `mask`, is at least `least`.
struct Probe {
  Features anyOf;
  ProbeSource source;
  uint32_t key, subkey;
  uint64_t mask, least;
};

/// Of several rows for the same thing, the first that applies is the one to use.
struct Architecture {
  std::string title;
  std::vector<std::string> tripleArchs, triples;
  Features requiredFeatures;
  std::string oldestCpu;
  std::vector<DefaultCpu> defaultCpus;
  std::vector<RegisterFile> generalRegisters, floatRegisters, matrixRegisters;
  std::vector<Instruction> instructions;
  std::vector<TuningRow> tunings;
  std::vector<Probe> probes;
};

const std::vector<Architecture> &describedArchitectures();

} // namespace aotc::targets

#endif // AOTC_TARGETS_DESCRIPTION_H
