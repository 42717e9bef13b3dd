// Builds a random module in the graph dialect, one step at a time.

#ifndef AOTC_TEST_RANDOM_GENERATOR_H
#define AOTC_TEST_RANDOM_GENERATOR_H

#include "graph/Builder.h"
#include "test/random/Choices.h"
#include "test/random/Term.h"
#include "test/random/Trial.h"

namespace aotc::test {

Trial generate(Choices &choices, const Machine &machine);

class Generator {
public:
  Generator(Choices &choices, Trial &trial);
  void buildModule();

private:
  using Type = mlir::Type;
  using Value = mlir::Value;
  using Terms = llvm::SmallVector<Term>;

  /// Which steps are likely: any, those of a network over tall images, loops and state, or maps on
  /// rare types, which try LLVM's back ends.
  enum class Style { Mixed, Network, Program, Elementwise };
  /// The elements of a new tensor are integers from `least` to `most`, times `grain` for floats.
  struct Data {
    int64_t least, most;
    double grain = 1;
    bool isFinite = true;
  };
  struct Variable {
    std::string name;
    mlir::RankedTensorType type;
  };

  // Generator.cpp
  void buildFunction(llvm::StringRef name, llvm::function_ref<Terms()> body);
  Terms buildBody();
  Term firstInput();
  void addSteps(int64_t least, int64_t most);
  void addStep();
  void offer(const Term &term);
  /// A term in scope, mostly the latest. Null if none `suits`.
  Term pick(llvm::function_ref<bool(const Term &)> suits = nullptr);
  /// Whether the interpreter has time for so many more operations.
  bool affords(int64_t operations);

  // Operands.cpp
  Type anyType();
  int64_t anySize(int64_t most);
  Shape anyShape();
  Data anyData(Type type);
  static Data tameData(Type type);
  graph::Tensor fill(ShapeRef shape, Type type, const Data &data);
  static Term termOf(Value value, const Data &data);
  Term input(ShapeRef shape, Type type, const Data &data);
  Term constant(ShapeRef shape, Type type, const Data &data);
  Term fresh(ShapeRef shape, Type type, const Data &data);
  Term number(Type type, double value);
  /// A new tensor, or one that is made of an earlier term.
  Term operand(ShapeRef shape, Type type);
  /// An operand that broadcasts together with `x`.
  Term partner(const Term &x);
  Term indices(ShapeRef shape, int64_t limit);
  Term fit(Term x, ShapeRef shape, Type type);
  Term raised(const Term &x, int64_t rank);
  Term convert(Term x, Type type);
  /// These make something of `x` that has no error; that is finite; and that is both, and within
  /// `tameData`. Integers are all three.
  Term exact(Term x);
  Term finite(Term x);
  Term tame(Term x);

  // The steps. Each makes a new term of `x`, or gives up.

  // Maps.cpp
  Term arithmetic(Term x);
  Term floatArithmetic(Term x, Term y);
  Term integerArithmetic(const Term &x, Term y);
  Term function(Term x);
  Term transcendental(Term x);
  Term integerFunction(const Term &x);
  Term activation(Term x);
  Term comparison(Term x);
  Term selection(Term x);
  Term conversion(Term x);
  Term bitcast(Term x);

  // Moves.cpp
  Term reshape(Term x);
  Term transpose(Term x);
  Term broadcast(Term x);
  Term slice(Term x);
  Term frames(Term x);
  Term pad(Term x);
  Term concat(Term x);
  Term roll(Term x);
  Term gather(Term x);
  Term scatter(Term x);

  // Layers.cpp
  using Product = llvm::function_ref<Value(Value, Value, graph::Accumulation)>;
  Term weights(ShapeRef shape, Type type, const Data &data);
  /// A layer of `depth` products for each element, with a second factor of the shape `other`.
  Term layer(Term x, ShapeRef other, int64_t depth, Product multiply);
  Term floatLayer(Term x, ShapeRef other, int64_t depth, Product multiply);
  llvm::SmallVector<Window> anyWindows(const Term &x);
  Term convolve(const Term &x, llvm::ArrayRef<Window> windows, int64_t groups, int64_t outputs);
  Term convolution(Term x);
  Term bottleneck(Term x);
  Term skipSum(Term x);
  Term matMul(Term x);
  Term denseLayer(Term x);
  Term transform(Term x);
  Term combine(Term x, int64_t count, llvm::function_ref<Value(graph::Combiner, Value)> apply);
  Term pool(Term x);
  Term reduce(Term x);
  Term longSum(Term x);
  Term softmax(Term x);

  // Rows.cpp
  Term scan(Term x);
  Term top(Term x);
  Term fourier(Term x);

  // QuantizedSteps.cpp
  static bool isQuantized(const Term &x);
  Term quantized(Term x);
  int64_t anyZeroPoint(Type type);
  float anyScale();
  Term quantizedLayer(const Term &x, ShapeRef other, int64_t depth, Product multiply);
  Term quantizedArithmetic(Term x);
  Term quantizedFunction(Term x);
  Term quantizedReduction(Term x);

  // Flow.cpp
  /// Builds a region's steps, and gives a tame term like each of `like`.
  llvm::SmallVector<Value> block(const Terms &arguments, const Terms &like);
  Terms tameTerms(const Term &first);
  Term offerAll(const Terms &like, mlir::ValueRange values);
  Value condition(const Term &x);
  Term loop(Term x);
  Term recurrence(Term x);
  Term branch(Term x);
  Variable variableFor(const Term &x);
  Term read(const Variable &variable);
  Term state(Term x);
  Term guard(Term x);
  Term echo(Term x);

  Choices &c;
  Trial &trial;
  graph::Builder b;
  Style style = Style::Mixed;
  /// Whether its layers have channels enough for Winograd.
  bool isWide = false;
  int64_t operationsLeft = 0;
  llvm::SmallVector<Variable> variables;

  /// Of the function that is being built.
  llvm::MutableArrayRef<GraphCall> calls;
  Terms scope;
  Shape ids;
  int64_t depth = 0, passes = 1;
};

} // namespace aotc::test

#endif // AOTC_TEST_RANDOM_GENERATOR_H
