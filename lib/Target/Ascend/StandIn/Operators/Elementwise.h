//===- Elementwise.h - What elementwise operators share ---------*- C++ -*-===//

#ifndef LIB_TARGET_ASCEND_STANDIN_OPERATORS_ELEMENTWISE_H
#define LIB_TARGET_ASCEND_STANDIN_OPERATORS_ELEMENTWISE_H

#include "Target/Ascend/StandIn/Launch.h"

namespace nsa_stand_in {

/// Takes an element of each operand.
using Formula = std::function<Number(const Number *)>;

/// Broadcasts the `operands` to `result`, and casts them to `type`. The result
/// of `formula` is rounded to that type too, before it is cast to its own.
void planElementwise(Plan &plan, std::vector<View> operands, aclDataType type,
                     const View &result, const Formula &formula);

/// An operator on a float, which turns an integer into an f32.
void planUnary(Plan &plan, const aclTensor *self, Types types,
               const aclTensor *out, const std::function<double(double)> &f);

} // namespace nsa_stand_in

#endif // LIB_TARGET_ASCEND_STANDIN_OPERATORS_ELEMENTWISE_H
