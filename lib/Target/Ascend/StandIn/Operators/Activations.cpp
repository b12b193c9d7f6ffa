//===- Activations.cpp - Sigmoid, GELU and their gradients ----------------===//

#include "Target/Ascend/StandIn/Operators/Elementwise.h"
#include "aclnnop/aclnn_gelu_backward_v2.h"
#include "aclnnop/aclnn_gelu_v2.h"
#include "aclnnop/aclnn_sigmoid.h"
#include "aclnnop/aclnn_sigmoid_backward.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace nsa_stand_in;

static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

NSA_DEFINE_OPERATOR(aclnnSigmoid, const aclTensor *self, aclTensor *out) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planUnary(plan, self, kCommonTypes, out, sigmoid);
  });
}

NSA_DEFINE_OPERATOR(aclnnSigmoidBackward, const aclTensor *gradOutput,
                    const aclTensor *output, aclTensor *gradInput) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View dy = plan.read(gradOutput, kFloats), y = plan.read(output, kFloats);
    planElementwise(plan, {dy, y}, promote(dy.type, y.type),
                    plan.write(gradInput, kFloats),
                    [](const Number *x) { return x[0] * x[1] * (1 - x[1]); });
  });
}

/// The tanh form of GELU is x * sigmoid(kLinear * x + kCubic * x^3).
static constexpr double kLinear = M_2_SQRTPI * M_SQRT2;
static constexpr double kCubic = kLinear * 0.044715;

/// The share of `x` that GELU lets through.
static double getGeluGate(double x, bool usesTanh) {
  return usesTanh ? sigmoid(x * (kLinear + kCubic * x * x))
                  : std::erfc(-x * M_SQRT1_2) / 2;
}

static double getGeluSlope(double x, bool usesTanh) {
  // Beyond this the slope is 0 or 1 even in f64, and infinities stay out.
  x = std::clamp(x, -40.0, 40.0);
  double gate = getGeluGate(x, usesTanh);
  return gate + x * (usesTanh
                         ? gate * (1 - gate) * (kLinear + 3 * kCubic * x * x)
                         : std::exp(-x * x / 2) / std::sqrt(2 * M_PI));
}

NSA_DEFINE_OPERATOR(aclnnGeluV2, const aclTensor *x, int64_t approximate,
                    aclTensor *y) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    planUnary(plan, x, kCoreFloats, y,
              [=](double x) { return x * getGeluGate(x, approximate); });
    expectValid(x->view.type == y->view.type, "the data types differ");
    expectValid(approximate == 0 || approximate == 1,
                "approximate is neither 0 nor 1");
  });
}

NSA_DEFINE_OPERATOR(aclnnGeluBackwardV2, const aclTensor *gradOutput,
                    const aclTensor *self, char *approximate,
                    aclTensor *gradInput) {
  return planLaunch(__func__, workspaceSize, executor, [&](Plan &plan) {
    View dy = plan.read(gradOutput, kCoreFloats);
    View x = plan.read(self, kCoreFloats);
    View dx = plan.write(gradInput, typeSet(promote(dy.type, x.type)));
    expect(approximate, ACLNN_ERR_PARAM_NULLPTR, "approximate is null");
    bool usesTanh = std::strcmp(approximate, "tanh") == 0;
    expectValid(usesTanh || std::strcmp(approximate, "none") == 0,
                "approximate is neither none nor tanh");
    plan.workspaceSize += dx.countBytes();
    planElementwise(plan, {dy, x}, dx.type, dx, [=](const Number *x) {
      return x[0] * getGeluSlope(static_cast<double>(x[1]), usesTanh);
    });
  });
}
