#include "kernels/Emitter.h"

#include "graph/Builder.h"
#include "graph/Utilities.h"
#include "targets/IsaDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace aotc;
using namespace aotc::kernels;
using targets::Meaning;
using targets::withElement;

//===----------------------------------------------------------------------===//
// Indices and loops
//===----------------------------------------------------------------------===//

Value Emitter::index(int64_t value) {
  return graph::scalarConstant(*this, indexType(), {.integer = value});
}

Value Emitter::affine(Value value, int64_t scale, int64_t offset) {
  if (std::optional<int64_t> known = getConstantIntValue(value); known || scale == 0)
    return index(known.value_or(0) * scale + offset);
  if (scale != 1)
    value = arith::MulIOp::create(*this, value, index(scale), arith::IntegerOverflowFlags::nsw);
  if (offset != 0)
    value = arith::AddIOp::create(*this, value, index(offset), arith::IntegerOverflowFlags::nsw);
  return value;
}

Value Emitter::clamp(Value value, Value low, Value high) {
  return createOrFold<arith::MinSIOp>(createOrFold<arith::MaxSIOp>(value, low), high);
}

Values Emitter::delinearize(Value number, ShapeRef shape) {
  Values result(shape.size());
  for (size_t dim = shape.size(); dim > 1; --dim) {
    Value size = index(shape[dim - 1]);
    result[dim - 1] = createOrFold<arith::RemUIOp>(number, size);
    number = createOrFold<arith::DivUIOp>(number, size);
  }
  if (!shape.empty())
    result.front() = number;
  return result;
}

Values Emitter::loop(Value begin, Value end, ValueRange carried, LoopBody body) {
  std::optional<int64_t> first = getConstantIntValue(begin), stop = getConstantIntValue(end);
  if (first && stop && *stop - *first <= 1)
    return *stop > *first ? body(begin, carried) : Values(carried);

  auto op = scf::ForOp::create(*this, begin, end, index(1), carried,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  scf::YieldOp::create(*this, body(op.getInductionVar(), op.getRegionIterArgs()));
  return op.getResults();
}

void Emitter::loop(Value begin, Value end, function_ref<void(Value)> body) {
  loop(begin, end, {}, [&](Value i, ValueRange) {
    body(i);
    return Values();
  });
}

void Emitter::branch(Value condition, function_ref<void(bool)> body) {
  choose(condition, {}, [&](bool holds) {
    body(holds);
    return Values();
  });
}

Values Emitter::choose(Value condition, TypeRange types, function_ref<Values(bool)> body) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return body(*known != 0);
  auto op =
      scf::IfOp::create(*this, types, condition, /*addThenBlock=*/true, /*addElseBlock=*/true);
  InsertionGuard guard(*this);
  for (bool holds : {true, false}) {
    setInsertionPointToStart(holds ? op.thenBlock() : op.elseBlock());
    scf::YieldOp::create(*this, body(holds));
  }
  return op.getResults();
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

Type Emitter::vectorOf(Type element) const {
  element = graph::scalarTypeFor(element);
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Value Emitter::splat(Value scalar) {
  if (lanes == 1)
    return scalar;
  return createOrFold<vector::BroadcastOp>(vectorOf(scalar.getType()), scalar);
}

Value Emitter::splat(Type element, graph::Scalar value) {
  return splat(graph::scalarConstant(*this, element, value));
}

Value Emitter::assemble(Type element, ValueRange scalars) {
  Value result = splat(element, {});
  for (auto [lane, scalar] : llvm::enumerate(scalars))
    if (scalar)
      result = lanes == 1 ? scalar : vector::InsertOp::create(*this, scalar, result, lane);
  return result;
}

Value Emitter::blend(Value first, Value second, int64_t count) {
  if (count == lanes)
    return first;
  int64_t firstSize = cast<VectorType>(first.getType()).getNumElements();
  Shape mask;
  for (int64_t lane = 0; lane < lanes; ++lane)
    mask.push_back(lane < count ? lane : firstSize + (firstSize == lanes ? lane : 0));
  return vector::ShuffleOp::create(*this, first, second, mask);
}

Value Emitter::slice(Value vector, int64_t first, int64_t count) {
  return createOrFold<vector::ShuffleOp>(vector, vector,
                                         llvm::to_vector(llvm::seq(first, first + count)));
}

Values Emitter::regroup(Values parts, size_t count) {
  while (parts.size() != count) {
    int64_t size = targets::lanesOf(parts.front().getType());
    Values next;
    for (size_t part = 0; part < parts.size(); ++part)
      if (parts.size() < count)
        next.append({slice(parts[part], 0, size / 2), slice(parts[part], size / 2, size / 2)});
      else if (part % 2 == 1)
        next.push_back(vector::ShuffleOp::create(*this, parts[part - 1], parts[part],
                                                 llvm::to_vector(llvm::seq(2 * size))));
    parts = next;
  }
  return parts;
}

Value Emitter::reinterpret(Value value, Type element) {
  int64_t bits =
      targets::lanesOf(value.getType()) * getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  return createOrFold<LLVM::BitcastOp>(
      VectorType::get(bits / element.getIntOrFloatBitWidth(), element), value);
}

Value Emitter::zip(Value first, Value second, int64_t half) {
  int64_t size = targets::lanesOf(first.getType());
  Shape mask;
  for (int64_t lane = 0; lane < size; ++lane)
    mask.push_back(lane % 2 * size + half * size / 2 + lane / 2);
  return vector::ShuffleOp::create(*this, first, second, mask);
}

void Emitter::pin(ArrayRef<Value *> slots) {
  const std::vector<std::string> &names = target.generalRegisterFile().names;
  std::string outputs, inputs;
  Values words;
  for (auto [index, slot] : llvm::enumerate(slots)) {
    outputs += index < names.size() ? "={" + names[index] + "}," : "=r,";
    inputs += std::to_string(index) + ",";
    words.push_back(isa<VectorType>(slot->getType())
                        ? LLVM::BitcastOp::create(*this, getI32Type(), *slot)
                        : *slot);
  }
  Type type =
      LLVM::LLVMStructType::getLiteral(getContext(), llvm::to_vector(ValueRange(words).getTypes()));
  Value all = LLVM::InlineAsmOp::create(*this, type, words, "", outputs + inputs + "~{memory}",
                                        /*has_side_effects=*/true, /*is_align_stack=*/false,
                                        LLVM::tailcallkind::TailCallKind::None, nullptr, nullptr)
                  .getRes();
  for (auto [index, slot] : llvm::enumerate(slots))
    *slot = createOrFold<LLVM::BitcastOp>(
        slot->getType(), LLVM::ExtractValueOp::create(*this, all, ArrayRef(int64_t(index))));
}

void Emitter::fence(ValueRange vectors, int64_t vacant) {
  const targets::RegisterFile &file = target.floatRegisterFile();
  if (file.constraint.empty() || lanes == 1)
    return;
  auto fillsRegister = [&](VectorType type) {
    int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
    return llvm::isPowerOf2_64(bits) && bits >= 128 && bits <= file.bits;
  };
  std::string constraints;
  Values computed;
  for (Value vector : vectors)
    if (auto type = dyn_cast<VectorType>(vector.getType());
        type && fillsRegister(type) && !vector.getDefiningOp<arith::ConstantOp>()) {
      computed.push_back(vector);
      constraints += file.constraint + ",";
    }
  for (const std::string &name : ArrayRef(file.names).take_front(vacant))
    constraints += "~{" + name + "},";
  LLVM::InlineAsmOp::create(*this, Type(), computed, "", constraints + "~{memory}",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::tailcallkind::TailCallKind::None, nullptr, nullptr);
}

/// Interleaves the two halves of the square again and again.
Values Emitter::transpose(Values rows) {
  int64_t size = rows.size(), half = size / 2;
  for (int64_t round = 1; round < size; round *= 2) {
    Values next;
    for (int64_t row = 0; row < size; ++row)
      next.push_back(zip(rows[row / 2], rows[row / 2 + half], row % 2));
    rows = next;
  }
  return rows;
}

Value Emitter::widen(Value value, Type from, Type to) {
  Type type = withElement(value.getType(), to);
  bool isUnsigned = graph::isUnsigned(from);
  if (type == value.getType())
    return value;
  if (isa<IntegerType>(to))
    return isUnsigned ? createOrFold<arith::ExtUIOp>(type, value)
                      : createOrFold<arith::ExtSIOp>(type, value);
  if (isa<IntegerType>(from))
    return isUnsigned ? createOrFold<arith::UIToFPOp>(type, value)
                      : createOrFold<arith::SIToFPOp>(type, value);
  if (from.isF16())
    return targets::create(*this, target, Meaning::FromHalf, value);
  return arith::ExtFOp::create(*this, type, value);
}

Value Emitter::multiplyAdd(Value a, Value b, Value sum) {
  Type element = getElementTypeOrSelf(a);
  if (element.isF32())
    return targets::create(*this, target, Meaning::MultiplyAdd, {a, b, sum});
  return combine(graph::Combiner::Add, element, sum,
                 combine(graph::Combiner::Multiply, element, a, b));
}

Value Emitter::combine(graph::Combiner combiner, Type type, Value a, Value b) {
  bool isMaximum = combiner == graph::Combiner::Maximum;
  if (!isa<FloatType>(type) || (!isMaximum && combiner != graph::Combiner::Minimum))
    return graph::combineScalars(*this, combiner, type, a, b);
  Meaning meaning = isMaximum ? Meaning::Maximum : Meaning::Minimum;
  // LLVM cannot select its own maximum of f64 for an FPU of single precision.
  return type.isF32() ? targets::create(*this, target, meaning, {a, b})
                      : targets::createPortable(*this, meaning, {a, b}, 0);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Type Emitter::pointerType() { return LLVM::LLVMPointerType::get(getContext()); }

Value Emitter::allocateOnStack(int64_t bytes) {
  InsertionGuard guard(*this);
  Block &entry = getBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>().front();
  for (auto earlier : entry.getOps<LLVM::AllocaOp>())
    if (getConstantIntValue(earlier.getArraySize()) >= bytes)
      return earlier;
  setInsertionPointToStart(&entry);
  return LLVM::AllocaOp::create(*this, pointerType(), getI8Type(), index(bytes),
                                target.floatRegisterFile().bits / 8);
}

Cursor Emitter::advance(Cursor cursor, Value count, int64_t stride) {
  Value bytes = affine(count, stride * graph::byteWidth(cursor.element));
  // Not `inbounds`: a cursor may rest on padding, outside its buffer.
  if (!isZeroInteger(bytes))
    cursor.pointer = LLVM::GEPOp::create(*this, pointerType(), getI8Type(), cursor.pointer, bytes);
  return cursor;
}

/// A scalar for a `count` of 1, else a vector of `count`.
Value Emitter::read(const Cursor &cursor, int64_t count) {
  Type element = graph::scalarTypeFor(cursor.element);
  Type type = count == 1 ? element : VectorType::get(count, element);
  Type stored = element.isInteger(1) ? withElement(type, getI8Type()) : type;
  Value value = LLVM::LoadOp::create(*this, stored, cursor.pointer, cursor.getAlignment());
  if (stored == type)
    return value;
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, value,
                               arith::ConstantOp::create(*this, getZeroAttr(stored)));
}

void Emitter::write(Value value, const Cursor &cursor) {
  if (cursor.element.isInteger(1))
    value = arith::ExtUIOp::create(*this, withElement(value.getType(), getI8Type()), value);
  LLVM::StoreOp::create(*this, value, cursor.pointer, graph::byteWidth(cursor.element));
}

/// Without a mask, so many elements take an access for each bit of `count`. Two are no slower,
/// unless the whole vector is a single block.
static bool takesMask(const Emitter &e, const Cursor &cursor, int64_t count) {
  const targets::RegisterFile &file = e.target.floatRegisterFile();
  bool isBlock = 8 * e.lanes * graph::byteWidth(cursor.element) == file.blockBits;
  return file.hasMasks && !cursor.element.isInteger(1) &&
         llvm::popcount<uint64_t>(count) > (isBlock ? 1 : 2);
}

static Value firstLanes(Emitter &e, int64_t count, int64_t lanes) {
  SmallVector<bool> mask(count, true);
  mask.resize(lanes, false);
  return arith::ConstantOp::create(e, e.getBoolVectorAttr(mask));
}

Value Emitter::loadScalar(const Cursor &cursor) { return read(cursor, 1); }

Value Emitter::load(const Cursor &cursor, int64_t stride, int64_t count) {
  if (stride == 0 || count == 1)
    return splat(loadScalar(cursor));
  if (stride == 1 && count < lanes && takesMask(*this, cursor, count)) {
    Value zeros = splat(cursor.element, {});
    return LLVM::MaskedLoadOp::create(*this, zeros.getType(), cursor.pointer,
                                      firstLanes(*this, count, lanes), zeros,
                                      cursor.getAlignment());
  }
  if (stride == 1)
    return blend(read(cursor, count), splat(cursor.element, {}), count);
  // A reversed view, and a part of complex numbers.
  if (count == lanes && (stride == -1 || stride == 2)) {
    Value last = read(advance(cursor, stride < 0 ? 1 - lanes : lanes - 1), lanes);
    Value first = stride < 0 ? last : read(cursor, lanes);
    Shape mask;
    for (int64_t lane = 0; lane < lanes; ++lane)
      mask.push_back(stride < 0 ? lanes - 1 - lane : 2 * lane + (2 * lane >= lanes));
    return vector::ShuffleOp::create(*this, first, last, mask);
  }
  Values scalars;
  for (int64_t lane = 0; lane < count; ++lane)
    scalars.push_back(loadScalar(advance(cursor, lane * stride)));
  return assemble(cursor.element, scalars);
}

void Emitter::store(Value value, const Cursor &cursor, int64_t stride, int64_t count) {
  if (lanes == 1)
    return write(value, cursor);
  if (stride == 1 && takesMask(*this, cursor, count)) {
    int64_t size = targets::lanesOf(value.getType());
    LLVM::MaskedStoreOp::create(*this, value, cursor.pointer, firstLanes(*this, count, size),
                                cursor.getAlignment());
    return;
  }
  if (stride == 1 && count > 1)
    return write(slice(value, 0, count), cursor);
  for (int64_t lane = 0; lane < count; ++lane)
    write(vector::ExtractOp::create(*this, value, lane), advance(cursor, lane * stride));
}

int64_t Emitter::elementsInALine(const Cursor &cursor) const {
  return target.tuning().cacheLineBytes / graph::byteWidth(cursor.element);
}

void Emitter::prefetch(const Cursor &cursor, int64_t count, int level) {
  constexpr int forReading = 0, nearest = 3, asData = 1;
  for (int64_t first = 0; first < count; first += elementsInALine(cursor))
    LLVM::Prefetch::create(*this, advance(cursor, first).pointer, forReading, nearest + 1 - level,
                           asData);
}
