//===- CodeBuilder.cpp - Index arithmetic, branches and loops -------------===//

#include "Dialect/NSA/Utils/CodeBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::nsa;

Value CodeBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value CodeBuilder::index(OpFoldResult value) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), value);
}

Value CodeBuilder::index(const Size &size) {
  assert((size.known || size.value) && "only IR computes an unknown size");
  return size.value ? size.value : index(*size.known);
}

Value CodeBuilder::truth(Condition condition) {
  if (condition.value)
    return condition.value;
  return arith::ConstantOp::create(*this, getBoolAttr(*condition.known));
}

OpFoldResult CodeBuilder::mixed(const Size &size) {
  if (size.known)
    return getIndexAttr(*size.known);
  return size.value;
}

Value CodeBuilder::product(ValueRange factors) {
  Value result = index(1);
  for (Value factor : factors)
    result = mul(result, factor);
  return result;
}

Value CodeBuilder::equal(const Size &a, const Size &b) {
  Value lhs = index(a);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, lhs, index(b));
}

Value CodeBuilder::less(const Size &a, const Size &b) {
  Value lhs = index(a);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, lhs, index(b));
}

void CodeBuilder::branch(Condition condition, Body ifTrue, Body ifFalse) {
  if (condition.known) {
    if (Body taken = *condition.known ? ifTrue : ifFalse)
      taken();
    return;
  }
  auto op =
      scf::IfOp::create(*this, condition.value, static_cast<bool>(ifFalse));
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  ifTrue();
  if (!ifFalse)
    return;
  setInsertionPoint(op.elseYield());
  ifFalse();
}

void CodeBuilder::unless(Condition condition, Body body) {
  if (condition.known)
    return branch(!*condition.known, body);
  Value opposite = arith::XOrIOp::create(*this, condition.value, truth(true));
  branch(opposite, body);
}

Values CodeBuilder::choose(Condition condition, Branch ifTrue, Branch ifFalse) {
  if (condition.known)
    return *condition.known ? ifTrue() : ifFalse();
  auto yield = [this](Branch build) {
    return [this, build](OpBuilder &, Location) {
      scf::YieldOp::create(*this, build());
    };
  };
  return scf::IfOp::create(*this, condition.value, yield(ifTrue),
                           yield(ifFalse))
      .getResults();
}

Values CodeBuilder::loop(const Size &begin, const Size &end, ValueRange state,
                         LoopBody body, const Size &step) {
  Value lower = index(begin), upper = index(end);
  auto buildBody = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(*this, body(index, carried));
  };
  return scf::ForOp::create(*this, lower, upper, index(step), state, buildBody)
      .getResults();
}

void CodeBuilder::repeat(const Size &begin, const Size &end,
                         function_ref<void(Value)> body, const Size &step) {
  if (begin.known == 0 && end.known == 1)
    return body(index(begin));
  auto buildBody = [&](Value index, ValueRange) {
    body(index);
    return Values();
  };
  loop(begin, end, {}, buildBody, step);
}
