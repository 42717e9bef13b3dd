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
  /// (a): the i32 towards zero, saturating, and 0 for NaN.
  ToInteger,
  /// (): a 4x4 f32 matrix of zeros. Its type is the target's business: only pass it to the two
  /// meanings below, or carry it round a loop.
  ZeroMatrix,
  /// (a, b, m), where a and b are vector<4xf32>: the matrix m[i][j] + a[i] * b[j].
  OuterProductAdd,
  /// (m) and a lane: the row m[lane] as a vector<4xf32>.
  MatrixRow,
};

enum class ElementType { F32 };

/// A row applies to a CPU that has all of its features.
using Features = std::vector<std::string>;

/// An op of the `isa` dialect.
struct Instruction {
  std::string name;
  Meaning meaning;
  ElementType element;
  /// 1 for a scalar.
  int lanes;
  Features features;
  /// On a typical CPU that has the instruction. Tuning knows the chosen CPU's multiply-add.
  int latency;
  double perCycle;
  std::string intrinsic;
  /// A regular expression that the disassembly matches.
  std::string assembly;
};

struct RegisterFile {
  std::string title;
  /// How many registers code may use.
  int count;
  int bits;
  Features features;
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
