// A model as a sequence of layers over memory.
//
// Tensors have become strided views of buffers, so reshaping, slicing, transposing, broadcasting
// and most concatenation cost nothing. What is left to compute is a list of `layer` ops, whose
// attributes record each decision of the schedule. An entry point takes its outputs as arguments,
// after its inputs.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "graph/Enums.td"
include "schedule/Enums.td"

def Schedule_Dialect : Dialect {
  let name = "schedule";
  let cppNamespace = "::aotc::schedule";
  let dependentDialects = ["::aotc::graph::GraphDialect"];
  let useDefaultAttributePrinterParser = 1;
}

class DefaultValuedEnumParameter<EnumInfo info, string value> : EnumParameter<info> {
  let defaultValue = value;
}

class Schedule_Attr<string name, string keyword> : AttrDef<Schedule_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

def WindowAttr : Schedule_Attr<"Window", "window"> {
  let parameters = (ins DefaultValuedParameter<"int64_t", "1">:$size,
                        DefaultValuedParameter<"int64_t", "1">:$stride,
                        DefaultValuedParameter<"int64_t", "1">:$dilation,
                        DefaultValuedParameter<"int64_t", "0">:$low);
}

def TileAttr : Schedule_Attr<"Tile", "tile"> {
  let summary = "The part of a layer's output that is in registers at one time";
  let description = [{
    A tile is at most `pixels` by `vectors` vectors of `lanes` channels. The tiles with the same
    channels are a panel. `block` panels at a time go over the whole input, so that their weights
    stay in the cache. With `prefetch`, each block fetches the weights of the next, and a single tile
    its own later ones.

    With a `group`, each step of a layer with a filter is a dot product of that many integers. The
    input is `aligned` if each group of it is at a multiple of four bytes. After each `stretch`
    of steps, short sums are widened, and a float layer goes on to its next pixels.
    With a `weave`, so many `strands` of vectors take turns at the channels, that many at a time.
    With `overlap`, each tile's epilogue runs among the first steps of the next.
  }];
  let parameters = (ins "int64_t":$pixels, "int64_t":$vectors, "int64_t":$lanes, "int64_t":$block,
                        DefaultValuedEnumParameter<Method, "Method::Plain">:$method,
                        DefaultValuedParameter<"bool", "false">:$prefetch,
                        DefaultValuedParameter<"int64_t", "0">:$group,
                        DefaultValuedEnumParameter<Packing, "Packing::Plain">:$packing,
                        DefaultValuedParameter<"bool", "false">:$aligned,
                        DefaultValuedParameter<"int64_t", "0">:$stretch,
                        DefaultValuedParameter<"int64_t", "0">:$weave,
                        DefaultValuedParameter<"int64_t", "2">:$strands,
                        DefaultValuedParameter<"bool", "false">:$overlap);
  let extraClassDeclaration = "int64_t getChannels() const { return getVectors() * getLanes(); }";
}

class Schedule_Op<string mnemonic, list<Trait> traits = []> : Op<Schedule_Dialect, mnemonic, traits>;

def BufferOp : Schedule_Op<"buffer"> {
  let summary = "Scratch memory, `offset` bytes into the arena";
  let arguments = (ins OptionalAttr<I64Attr>:$offset);
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def StateOp : Schedule_Op<"state", [Pure]> {
  let summary = "The memory of a `graph.variable`, `offset` bytes into the arena";
  let arguments = (ins FlatSymbolRefAttr:$variable, OptionalAttr<I64Attr>:$offset);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$variable attr-dict `:` type($result)";
}

def ConstantOp : Schedule_Op<"constant", [Pure]> {
  let summary = "Read-only memory in the object";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "attr-dict $value `as` type($result)";
}

def ViewOp : Schedule_Op<"view", [Pure]> {
  let summary = "The elements of a buffer, constant or argument from the `offset`th, with strides";
  let arguments = (ins AnyStaticShapeMemRef:$base, I64Attr:$offset);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$base `[` $offset `]` attr-dict `:` type($base) `as` type($result)";
}

def LayerOp : Schedule_Op<"layer", [AttrSizedOperandSegments, IsolatedFromAbove]> {
  let summary = "One call of a kernel";
  let description = [{
    The output is [rows..., pixels, channels], and all but the channels are its positions. For each
    element, the layer computes a value from its `inputs`, and stores what the `epilogue` makes of
    that value and of the `extras`, which have the output's shape.

    | kind      | inputs                                                 | value                    |
    |-----------|--------------------------------------------------------|--------------------------|
    | map       | none                                                   | none                     |
    | contract  | [positions..., C], filter [positions..., taps * C, channels] | sum of products    |
    | depthwise | [positions..., channels], filter [positions..., taps, channels] | sum of products |
    | pool      | [positions..., channels]                               | the window, combined     |
    | reduce    | any number of [positions..., channels, reduced...]     | the `prologue`, combined |
    | gather    | [positions..., channels, choices], indices             | the indexed choice       |
    | scatter   | the same; the result goes to that choice of the output, if there is one | the same |
    | transform | X: [the other positions..., height, width, channels]   | of `left * X * right^T`  |

    The factors of a product are converted to the value's type, and `zero_point` is subtracted from
    the first. A third input has what their sums start from, for each `Edges` of each position.
    A reduction's `combined_type` is the prologue's result type with its signedness. With
    `stores_terms`, its last input is no argument of the prologue: each result is written there.

    With `windows`, one for each position, the first input has its own sizes there, and taps that
    fall outside it are left out. A filter is the same for all pixels. Once packed, it is
    [positions..., size]: see `FilterLayout`.

    A transform has two small `matrices`, each row by row. They take the place of the last two
    positions, which one tile covers.

    `parts` says into how many ranges the rows, the tiles of a row and the panels are divided.
  }];
  let arguments = (ins Kind:$kind,
                       Arg<Variadic<AnyStaticShapeMemRef>, "", [MemRead]>:$inputs,
                       Arg<Variadic<AnyStaticShapeMemRef>, "", [MemRead]>:$extras,
                       Arg<AnyStaticShapeMemRef, "", [MemWrite]>:$output,
                       OptionalAttr<Combiner>:$combiner,
                       OptionalAttr<TypeAttr>:$combined_type,
                       UnitAttr:$stores_terms,
                       DefaultValuedAttr<I32Attr, "0">:$zero_point,
                       OptionalAttr<TypedArrayAttrBase<WindowAttr, "windows">>:$windows,
                       OptionalAttr<TypedArrayAttrBase<DenseF64ArrayAttr, "matrices">>:$matrices,
                       OptionalAttr<TileAttr>:$tile,
                       OptionalAttr<DenseI64ArrayAttr>:$parts);
  let regions = (region MaxSizedRegion<1>:$prologue, SizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    $kind ($combiner^)? (`inputs` `(` $inputs^ `:` type($inputs) `)`)?
    (`extras` `(` $extras^ `:` type($extras) `)`)? `output` `(` $output `:` type($output) `)`
    attr-dict-with-keyword (`prologue` $prologue^)? $epilogue
  }];
  let extraClassDeclaration = [{
    int64_t getPositionCount() { return getOutput().getType().getRank() - 1; }
    /// The positions in which a tile has one place.
    ShapeRef getRowShape() {
      return getOutput().getType().getShape().drop_back(getKind() == Kind::Transform ? 3 : 2);
    }
    int64_t getRows() { return elementCount(getRowShape()); }
    int64_t getPixels() { return getOutput().getType().getShape().drop_back().back(); }
    int64_t getChannels() { return getOutput().getType().getShape().back(); }
    /// One for each position, whether or not there is the attribute.
    llvm::SmallVector<Window> getAllWindows();

    /// Whether an extra's pixels are neighbours in memory, and its channels are not.
    bool isContiguousAlongPixels(::mlir::Value extra);

    /// Whether the layer would still be right if its output were in the memory of `base`: it reads
    /// an element there only just before it writes the same one.
    bool canOverwrite(::mlir::Value base);

    bool writes(::mlir::OpOperand &operand) {
      return &operand == &getOutputMutable() ||
             (getStoresTerms() && operand.getOperandNumber() + 1 == getInputs().size());
    }

    ::mlir::Type getValueType() { return getEpilogue().getArgument(0).getType(); }

    llvm::ArrayRef<double> getMatrix(size_t number) {
      return llvm::cast<::mlir::DenseF64ArrayAttr>(getMatricesAttr()[number]).asArrayRef();
    }

    bool hasFilter() { return getKind() == Kind::Contract || getKind() == Kind::Depthwise; }
    /// Whether there is one filter for all positions.
    bool sharesFilter();
    bool isPacked() { return graph::rankOf(getInputs()[1]) == getPositionCount() + 1; }
    /// How many steps make one element's value: products, taps, terms or reduced elements.
    int64_t getDepth();
  }];
  let hasVerifier = 1;
}

// Scalar ops for an epilogue, each of which is the `targets::Meaning` of the same name.
class Schedule_ScalarOp<string mnemonic, dag operands_> : Schedule_Op<mnemonic, [Pure]> {
  let arguments = operands_;
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def RoundingMultiplyHighOp : Schedule_ScalarOp<"rounding_multiply_high", (ins I32:$a, I32:$b)>;
def RoundingShiftOp : Schedule_ScalarOp<"rounding_shift", (ins I32:$a, I32:$b)>;
def MultiplyHighAddOp : Schedule_ScalarOp<"multiply_high_add", (ins I32:$a, I32:$b, I32:$c)>;
def NarrowOp : Schedule_ScalarOp<"narrow", (ins AnySignlessInteger:$a)>;
// AddShifted, by 31.
def AddSignOp : Schedule_ScalarOp<"add_sign", (ins I32:$a, I32:$b)>;

def CheckOp : Schedule_Op<"check"> {
  let summary = "Ends the call with `status` unless `condition` holds";
  let arguments = (ins AnyStaticShapeMemRef:$condition, Status:$status);
  let assemblyFormat = "$condition `else` $status attr-dict `:` type($condition)";
}

def CallOp : Schedule_Op<"call"> {
  let summary = "Passes dense memory to the user's C function, and ends the call unless it returns 0";
  let arguments = (ins StrAttr:$function, Variadic<AnyStaticShapeMemRef>:$arguments);
  let assemblyFormat = "$function `(` $arguments `)` attr-dict `:` type($arguments)";
}

def LoopOp : Schedule_Op<"loop", [NoTerminator]> {
  let summary = "Repeats its body, until a `leave` in it ends that";
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

def LeaveOp : Schedule_Op<"leave", [HasParent<"LoopOp">]> {
  let summary = "Leaves the loop unless `condition` holds";
  let arguments = (ins AnyStaticShapeMemRef:$condition);
  let assemblyFormat = "`unless` $condition attr-dict `:` type($condition)";
}

def CaseOp : Schedule_Op<"case", [NoTerminator]> {
  let summary = "Runs the `index`th branch, or the last if there is no such";
  let arguments = (ins AnyStaticShapeMemRef:$index);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = "$index attr-dict `:` type($index) $branches";
}

def StepsOp : Schedule_Op<"steps", [NoTerminator]> {
  let summary = "Runs the layers in its body a part at a time";
  let description = [{
    The body begins with layers, and `axes` has a `schedule::Axis` for each. `steps` is a list of
    triples: the number of an op in the body, and a range. A layer computes that range along its
    axis. The effect is that of running the whole layers one after the other.
  }];
  let arguments = (ins DenseI64ArrayAttr:$axes, DenseI64ArrayAttr:$steps);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

def SlideOp : Schedule_Op<"slide", [HasParent<"StepsOp">]> {
  let summary = "Moves the buffer under `view` along a tensor that is larger than it";
  let description = [{
    Offsets of views count from the start of the tensor, which the buffer holds at first. A step
    moves the range of the tensor's bytes to the front of the buffer, which then holds the part that
    begins there.

    A `brief` buffer is spent whenever a layer before its first user or after its last takes a step,
    so its memory can serve those too.
  }];
  let arguments = (ins AnyStaticShapeMemRef:$view, UnitAttr:$brief);
  let assemblyFormat = "(`brief` $brief^)? $view attr-dict `:` type($view)";
}

def TrailOp : Schedule_Op<"trail", [HasParent<"StepsOp">]> {
  let summary = "Lets the memory under `output` overlap that under `input`";
  let description = [{
    If the first begins at least `gap` bytes before the second, no step writes to what a later step
    or itself reads. The gap may be negative.
  }];
  let arguments = (ins AnyStaticShapeMemRef:$output, AnyStaticShapeMemRef:$input, SI64Attr:$gap);
  let assemblyFormat = "$output `behind` $input `by` $gap attr-dict `:` type(operands)";
}
