// What a target description can state. aotc-tblgen checks the rules that TableGen's types cannot.
//
// Features and CPUs are spelt as LLVM spells them. A row applies to a CPU that has all of the row's
// `features`. Where several rows of a kind apply, the first one wins, so the best comes first.

class Architecture<string title_, list<string> tripleArchs_> {
  string title = title_;
  // The values of llvm::Triple::getArchTypeName() that belong here.
  list<string> tripleArchs = tripleArchs_;
  // The usual whole triples, for `aotc targets`.
  list<string> triples;
  // What aotc's code cannot do without. A CPU that lacks one of these is refused.
  list<string> requiredFeatures = [];
  // Code that runs before the CPU has been checked is compiled for this one.
  string oldestCpu;
}

class Row {
  Architecture architecture;
}

// The CPU to compile for when none is named and the triple starts with `triplePrefix`.
class DefaultCpu<string triplePrefix_, string cpu_> : Row {
  string triplePrefix = triplePrefix_;
  string cpu = cpu_;
}

//===------------------------------------------------------------------------------------------===//
// Registers
//===------------------------------------------------------------------------------------------===//

// `count` leaves out the registers that the ABI or LLVM reserves.
class RegisterFile<string title_, int count_, int width_, list<string> features_> : Row {
  string title = title_;
  int count = count_;
  int width = width_; // in bits
  list<string> features = features_;
  list<string> names = [];
  string constraint = "";
  int blockWidth = width_;
  bit hasMasks = false;
}

// One instruction loads or stores any number of lanes, at little more cost than all of them.
class WithMasks {
  bit hasMasks = true;
}

// Instructions that narrow or interleave do so within each block of so many bits.
class InBlocks<int blockWidth_> {
  int blockWidth = blockWidth_;
}

// Where there are so few registers that a kernel assigns them itself, it does so in this order:
// to two pointers, to its sums, and to its factors. Of vector registers, these are the ones to keep
// for factors that are taken by lane.
class Named<list<string> names_> {
  list<string> names = names_;
}

// What inline assembly calls any of a file's vector registers. With it, kernels fix the order of
// their loads, lest LLVM spill. A file with registers to spare does better without.
class Vectors<string constraint_> {
  string constraint = constraint_;
}

class GeneralRegisters<string title, int count, int width, list<string> features = []>
    : RegisterFile<title, count, width, features>;
// Where f32 values live during arithmetic.
class FloatRegisters<string title, int count, int width, list<string> features = []>
    : RegisterFile<title, count, width, features>;
// Each holds a 4x4 matrix of sums.
class MatrixRegisters<string title, int count, int width, list<string> features = []>
    : RegisterFile<title, count, width, features>;

//===------------------------------------------------------------------------------------------===//
// Instructions
//===------------------------------------------------------------------------------------------===//

// What a kernel asks for. Meaning.cpp spells each one out in portable ops.
class Meaning<string formula_> {
  string formula = formula_;
}

// One that LLVM can recognize without an intrinsic.
class PlainMeaning<string formula> : Meaning<formula>;

def MultiplyAdd : Meaning<"a * b + c">;
def MultiplyAddByLane : Meaning<"a * b[lane] + c">;
def Maximum : Meaning<"max(a, b), NaN if either is">;
def Minimum : Meaning<"min(a, b), NaN if either is">;
def IsLess : PlainMeaning<"a < b, false if either is NaN">;
def Select : PlainMeaning<"condition ? a : b">;
def FromInteger : PlainMeaning<"the nearest float to a 32-bit integer">;
def FromFixedPoint : PlainMeaning<"the nearest float to a / 2^n">;
def FromHalf : PlainMeaning<"the float that equals a finite f16">;
def ToInteger : Meaning<"truncated to 32 bits, saturating, and 0 for NaN">;
def ZeroMatrix : Meaning<"m[i][j] = 0">;
def OuterProductAdd : Meaning<"m[i][j] + a[i] * b[j]">;
def MatrixRow : Meaning<"m[lane]">;

// In these, `a[i]` and `b[i]` are groups of neighbouring narrow integers.
def DotProduct : PlainMeaning<"a[i] . b[i] + c[i]">;
def MixedDotProduct : Meaning<"a[i] . unsigned b[i] + c[i]">;
def ShortDotProduct : Meaning<"by halves: c[i] + the nearest i16 to a[i] . unsigned b[i]">;
def BlockProduct : Meaning<"a[i] . b[j] + c[2 * i + j]">;
def MixedOuterProductAdd : Meaning<"m[i][j] + a[i] . unsigned b[j]">;

def LowBytes : Meaning<"the low byte of a, sign-extended">;
def RoundingMultiplyHigh : Meaning<"(a * b + 2^30) >> 31">;
def RoundingShift : Meaning<"a * 2^b with ties upwards, for b <= 0">;
def MultiplyHighAdd : PlainMeaning<"((a * b + 2^31) >> 32) + c">;
def AddShifted : PlainMeaning<"a + (b >> n)">;
def Narrow : PlainMeaning<"the nearest narrow integer to a">;
def LookUp : Meaning<"a[b[i]]">;

class ElementType<int width_> {
  int width = width_;
}

def f16 : ElementType<16>;
def f32 : ElementType<32>;
foreach width = [8, 16, 32] in
  def i # width : ElementType<width>;

class ValueType<ElementType element_, int lanes_> {
  ElementType element = element_;
  int lanes = lanes_;
}

foreach element = [f16, f32, i8, i16, i32] in
  foreach lanes = [1, 2, 4, 8, 16, 32, 64, 128] in
    def element # x # lanes : ValueType<element, lanes>;

// An op of the `isa` dialect, named after its def. It becomes a call of `intrinsic`, for which LLVM
// selects an instruction whose disassembly matches the regular expression `assembly`. For a
// PlainMeaning, `intrinsic` may be empty.
class Instruction<Meaning meaning_, ValueType type_, string intrinsic_, string assembly_,
                  list<string> features_> : Row {
  Meaning meaning = meaning_;
  ValueType type = type_;
  string intrinsic = intrinsic_;
  string assembly = assembly_;
  list<string> features = features_;
  ValueType source = type_;
  list<string> arguments = [];
  bit hasLaneForm = false;
  bit hasMemoryForm = false;
  // On a typical CPU that has it: the cycles until its result, and how many can start in 100
  // cycles, since TableGen has no fractions.
  int latency;
  int per100Cycles;
}

// The type of the factors, or of the first operand, where it is not the result's.
class From<ValueType source_> {
  ValueType source = source_;
}

// The intrinsic's arguments, where they are not the operands in order: "a", "b", "c", the "n" of
// the formula, or a number. An operand "c" that is left out is added to the result.
// A Narrow's intrinsic is called on each half of the lanes, unless it takes ["high", "low"]: the
// more and the less significant half of all the bits, whose lanes depend on the byte order. With
// ["blocks"] it takes both halves of the lanes, and narrows 128 bits of each in turn.
// A LookUp's table may fill several registers, of which each "a" takes the next.
class Arguments<list<string> arguments_> {
  list<string> arguments = arguments_;
}

// The second factor can be one group of a register, repeated at no cost.
class WithLaneForm {
  bit hasLaneForm = true;
}

// A factor can come straight from memory, with no instruction to load it.
class WithMemoryForm {
  bit hasMemoryForm = true;
}

class Cost<int latency_, int per100Cycles_> {
  int latency = latency_;
  int per100Cycles = per100Cycles_;
}

//===------------------------------------------------------------------------------------------===//
// Tuning
//===------------------------------------------------------------------------------------------===//

// The numbers from which the scheduler picks tiles. Description.h says what each one means.
class Tuning : Row {
  int l1KiB;
  int l2KiB;
  int cacheLineBytes;
  int multiplyAddsPer100Cycles;
  int loadsPer100Cycles;
  int issueWidth;
  int multiplyAddLatency;
  int broadcastLoadCost;
  int storesAtOnce;
  int separateAddsPer100Cycles;
  list<string> cpus = [];
  list<string> features = [];
}

class Caches<int l1KiB_, int l2KiB_, int lineBytes> {
  int l1KiB = l1KiB_;
  int l2KiB = l2KiB_;
  int cacheLineBytes = lineBytes;
}

class Pipeline<int issue, int multiplyAdds, int latency, int loads, int broadcast, int stores = 0,
               int adds = 0> {
  int issueWidth = issue;
  int multiplyAddsPer100Cycles = multiplyAdds;
  int multiplyAddLatency = latency;
  int loadsPer100Cycles = loads;
  int broadcastLoadCost = broadcast;
  int storesAtOnce = stores;
  int separateAddsPer100Cycles = adds;
}

// Tuning for the named CPUs, as long as `--features` leaves them the `needs` that it assumes.
class Cpus<list<string> names, list<string> needs = []> : Tuning {
  let cpus = names;
  let features = needs;
}

// Tuning for any CPU that has these features and that no row names.
class OtherCpus<list<string> needs = []> : Tuning {
  let features = needs;
}

//===------------------------------------------------------------------------------------------===//
// Asking the running CPU for its features
//===------------------------------------------------------------------------------------------===//

class ProbeSource;
def CpuidEax : ProbeSource;
def CpuidEbx : ProbeSource;
def CpuidEcx : ProbeSource;
def CpuidEdx : ProbeSource;
def Xgetbv : ProbeSource;
def AuxiliaryVector : ProbeSource; // Linux's getauxval()

// A number that a program can ask for.
class Word<ProbeSource source_, int key_, int subkey_ = 0> {
  ProbeSource source = source_;
  int key = key_;
  int subkey = subkey_;
}

def Hwcap : Word<AuxiliaryVector, 16>;
def Hwcap2 : Word<AuxiliaryVector, 26>;

// Code for a CPU with any of these features runs only if `word & mask` is at least `least`. Probes
// run in order, so an early one can show that it is safe to ask for a later one's word.
//
// A feature needs a probe if LLVM may use it unasked, or if a described instruction does.
class Probe<list<string> anyOf_, Word word_, int mask_, int least_> : Row {
  list<string> anyOf = anyOf_;
  Word word = word_;
  int mask = mask_;
  int least = least_;
}

class AllBits<list<string> anyOf, Word word, int mask> : Probe<anyOf, word, mask, mask>;
class Bit<list<string> anyOf, Word word, int position> : AllBits<anyOf, word, !shl(1, position)>;

//===------------------------------------------------------------------------------------------===//
// Atomic sequences, on words as wide as a pointer
//===------------------------------------------------------------------------------------------===//

class Ordering<string spelling_, bit acquires_, bit releases_, bit isTotal_ = false> {
  string spelling = spelling_; // C11's
  bit acquires = acquires_;
  bit releases = releases_;
  bit isTotal = isTotal_;
}

def Relaxed : Ordering<"relaxed", false, false>;
def Acquire : Ordering<"acquire", true, false>;
def Release : Ordering<"release", false, true>;
def AcquireRelease : Ordering<"acq_rel", true, true>;
def Sequential : Ordering<"seq_cst", true, true, true>;

defvar AllOrderings = [Relaxed, Acquire, Release, AcquireRelease, Sequential];

// Each takes an `address`, then its `inputs`. `builtin` is the same operation in GCC's C, where
// ORDER stands for the ordering, and READ_ORDER for as much of it as a load can have.
class AtomicOperation<string spelling_, list<string> inputs_, list<Ordering> orderings_,
                      string builtin_, bit givesOld_ = true> {
  string spelling = spelling_;
  list<string> inputs = inputs_;
  list<Ordering> orderings = orderings_;
  string builtin = builtin_;
  bit givesOld = givesOld_;
}

def Load : AtomicOperation<"load", [], [Relaxed, Acquire, Sequential],
                           "return __atomic_load_n(address, ORDER);">;
def Store : AtomicOperation<"store", ["value"], [Relaxed, Release, Sequential],
                            "__atomic_store_n(address, value, ORDER);", false>;
def Add : AtomicOperation<"add", ["value"], AllOrderings,
                          "return __atomic_fetch_add(address, value, ORDER);">;
def Exchange : AtomicOperation<"exchange", ["value"], AllOrderings,
                               "return __atomic_exchange_n(address, value, ORDER);">;
// It never fails spuriously, and if it finds another value, then it still acquires.
def CompareExchange : AtomicOperation<"compare_exchange", ["expected", "value"], AllOrderings,
    "__atomic_compare_exchange_n(address, &expected, value, 0, ORDER, READ_ORDER); " #
    "return expected;">;

// One way to do all the operations. The runtime takes the first whose `condition` holds in the C
// preprocessor. `constraint` names, for inline assembly, the registers that any operand may be in.
class AtomicFamily<string title_, string condition_, string constraint_, list<string> spinHint_>
    : Row {
  string title = title_;
  string condition = condition_;
  string constraint = constraint_;
  list<string> spinHint = spinHint_; // tells the CPU that it is in a waiting loop
  list<string> prelude = [];         // starts each sequence
}

// A sequence is a single piece of inline assembly, so that a compiler can put nothing inside it.
// Its operands are %[address] and the operation's inputs, the result %[old], and the temporaries
// %[scratch] and %[status]. Empty lines are dropped.
class Atomic<AtomicFamily family_, AtomicOperation operation_, Ordering ordering_,
             list<string> lines_, list<string> clobbers_ = []> : Row {
  AtomicFamily family = family_;
  AtomicOperation operation = operation_;
  Ordering ordering = ordering_;
  list<string> lines = !filter(line, lines_, !not(!empty(line)));
  list<string> clobbers = clobbers_;
}
