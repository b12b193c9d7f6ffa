// RUN: nsa-opt %s --split-input-file --nsa-validate-target --verify-diagnostics

// expected-error @+1 {{the module has no target to validate against; record one with --nsa-set-target}}
module {
  func.func @no_target(%x: tensor<4xf32>) {
    %0 = nsa.gelu_grad_v2 %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    return
  }
}

// -----

module attributes {nsa.target = "ascend910_93"} {
  func.func @within_limits(%x: tensor<?x128x256xbf16>, %w: tensor<128x128xbf16>, %u: tensor<*xf16>) {
    %y = nsa.compress %x, %w block_size(128) stride(128)
        : (tensor<?x128x256xbf16>, tensor<128x128xbf16>) -> tensor<?x128x256xbf16>
    %z = nsa.compress %u, %u block_size(32) stride(16) : (tensor<*xf16>, tensor<*xf16>) -> tensor<*xf16>
    return
  }

  func.func @every_fault(%x: tensor<64x2x16xf32>, %w: tensor<24x2xf32>) {
    // expected-error @+4 {{'nsa.compress' op on ascend910_93, expected the element type to be one of f16, bf16, but found f32; no chip can run it as it is}}
    // expected-error @+3 {{expected 'block_size' to be a multiple of 16, but found 24}}
    // expected-error @+2 {{expected 'stride' to be a multiple of 16, but found 40}}
    // expected-error @+1 {{expected 'stride' to be at most 'block_size' (24), but found 40}}
    %y = nsa.compress %x, %w block_size(24) stride(40) : (tensor<64x2x16xf32>, tensor<24x2xf32>) -> tensor<?x2x16xf32>
    return
  }

  func.func @head_size(%x: tensor<32x2x24xf16>, %w: tensor<32x2xf16>) {
    // expected-error @+1 {{'nsa.compress' op on ascend910_93, expected the head size to be a multiple of 16, but found 24}}
    %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<32x2x24xf16>, tensor<32x2xf16>) -> tensor<*xf16>
    // expected-error @+1 {{'nsa.compress_grad' op on ascend910_93, expected the head size to be a multiple of 16, but found 24}}
    %g:2 = nsa.compress_grad %y, %x, %w block_size(32) stride(16)
        : (tensor<*xf16>, tensor<32x2x24xf16>, tensor<32x2xf16>) -> (tensor<*xf16>, tensor<*xf16>)
    return
  }

  func.func @documented(%x: tensor<144x129x16xf16>, %w: tensor<144x129xf16>, %wide: tensor<32x1x272xf16>, %u: tensor<*xf16>) {
    // expected-warning @+2 {{expected 'block_size' to be at most 128, but found 144; CANN documents this limit but does not check it}}
    // expected-warning @+1 {{expected the number of heads to be at most 128, but found 129}}
    %y = nsa.compress %x, %w block_size(144) stride(16) : (tensor<144x129x16xf16>, tensor<144x129xf16>) -> tensor<*xf16>
    // expected-warning @+1 {{expected the head size to be at most 256, but found 272}}
    %z = nsa.compress %wide, %u block_size(32) stride(16) : (tensor<32x1x272xf16>, tensor<*xf16>) -> tensor<*xf16>
    // They are documented only for the forward op.
    %g:2 = nsa.compress_grad %u, %wide, %u block_size(32) stride(16)
        : (tensor<*xf16>, tensor<32x1x272xf16>, tensor<*xf16>) -> (tensor<*xf16>, tensor<*xf16>)
    return
  }

  func.func @kernel_would_be_wrong(%u: tensor<*xf16>, %wide: tensor<32x1x1024xf16>, %narrow: tensor<32x8x48xf16>,
                                   %vast: tensor<131072x128x256xf16>) {
    // expected-warning @+2 {{expected 'block_size' to be at most 128}}
    // expected-error @+1 {{expected 2 * ('block_size' + 'stride' - 1) / 'stride' - 1 to be at most 20, but found 22}}
    %0 = nsa.compress %u, %u block_size(176) stride(16) : (tensor<*xf16>, tensor<*xf16>) -> tensor<*xf16>
    // expected-error @+1 {{expected the number of elements of 'x' to be at most 4294967295, but found 4294967296}}
    %1 = nsa.compress %vast, %u block_size(32) stride(16) : (tensor<131072x128x256xf16>, tensor<*xf16>) -> tensor<*xf16>
    // expected-error @+1 {{expected the head size to be at most 896, but found 1024}}
    %2:2 = nsa.compress_grad %u, %wide, %u block_size(32) stride(16)
        : (tensor<*xf16>, tensor<32x1x1024xf16>, tensor<*xf16>) -> (tensor<*xf16>, tensor<*xf16>)
    // expected-error @+1 {{expected 'block_size' times the heads, at a head size below 64, to be at most 255, but found 256}}
    %3:2 = nsa.compress_grad %u, %narrow, %u block_size(32) stride(16)
        : (tensor<*xf16>, tensor<32x8x48xf16>, tensor<*xf16>) -> (tensor<*xf16>, tensor<*xf16>)
    return
  }

  // It would fit 48 cores, with one head each.
  func.func @forty_cores(%x: tensor<?x48x2048xf16>, %u: tensor<*xf16>) {
    // expected-warning @+2 {{expected the head size to be at most 256}}
    // expected-error @+1 {{the bytes that a core needs}}
    %y = nsa.compress %x, %u block_size(64) stride(16) : (tensor<?x48x2048xf16>, tensor<*xf16>) -> tensor<*xf16>
    return
  }

  func.func @attention(%q: tensor<?x6x32xf16>, %k: tensor<?x2x32xf16>, %v: tensor<?x2x48xf16>, %blocks: tensor<?x2x33xi32>) {
    // expected-error @+3 {{expected 'select_size' to be at most 112, but found 128}}
    // expected-error @+2 {{expected 'block_size' to be a multiple of 'stride' (32), but found 48}}
    // expected-error @+1 {{expected the query heads of one key head to be a divisor of 64, but found 3}}
    %0:3 = nsa.compress_attention %q, %k, %k block_size(48) stride(32) select_size(128) select_count(16)
        : (tensor<?x6x32xf16>, tensor<?x2x32xf16>, tensor<?x2x32xf16>) -> (tensor<*xf16>, tensor<*xf32>, tensor<*xi32>)
    // expected-error @+1 {{expected the last size of 'blocks' to be at most 32, but found 33}}
    %1:2 = nsa.selected_attention %q, %k, %k, %blocks select_size(64)
        : (tensor<?x6x32xf16>, tensor<?x2x32xf16>, tensor<?x2x32xf16>, tensor<?x2x33xi32>) -> (tensor<*xf16>, tensor<*xf32>)
    // expected-error @+1 {{expected the head size of 'v' to be at most the head size of 'q' (32), but found 48}}
    %2:2 = nsa.window_attention %q, %k, %v window(512)
        : (tensor<?x6x32xf16>, tensor<?x2x32xf16>, tensor<?x2x48xf16>) -> (tensor<*xf16>, tensor<*xf32>)
    return
  }

  func.func @working_set(%x: tensor<?x1x16xf16>, %w: tensor<?x1xf16>) {
    // expected-warning @+3 {{expected 'block_size' to be at most 128}}
    // expected-error @+2 {{to be at most 20}}
    // expected-error @+1 {{the bytes that a core needs for 'block_size', heads and head size to be at most 196608}}
    %y = nsa.compress %x, %w block_size(4611686018427387904) stride(16) : (tensor<?x1x16xf16>, tensor<?x1xf16>) -> tensor<*xf16>
    return
  }
}

// -----

module attributes {nsa.target = "Ascend950DT_9581x"} {
  func.func @no_kernel(%x: tensor<32x2x16xf16>, %w: tensor<32x2xf16>) {
    // expected-error @+1 {{'nsa.compress' op is not supported on ascend950; CANN has a kernel for it on ascend910b, ascend910_93}}
    %y = nsa.compress %x, %w block_size(32) stride(16) : (tensor<32x2x16xf16>, tensor<32x2xf16>) -> tensor<*xf16>
    // expected-error @+1 {{'nsa.window_attention' op is not supported on ascend950}}
    %z:2 = nsa.window_attention %x, %x, %x window(4)
        : (tensor<32x2x16xf16>, tensor<32x2x16xf16>, tensor<32x2x16xf16>) -> (tensor<*xf16>, tensor<*xf32>)
    return
  }

  func.func @rank(%deep: tensor<1x1x1x1x1x1x1x1x1xf32>, %any: tensor<*xf32>, %times: tensor<1xi32>) {
    // expected-error @+1 {{on ascend950, expected the rank to be at most 8, but found 9; no chip can run it as it is}}
    %0 = nsa.gelu_grad_v2 %any, %deep : (tensor<*xf32>, tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<*xf32>
    // expected-error @+1 {{expected the rank to be at most 8, but found 9}}
    %1 = nsa.fill_diagonal_v2 %deep, %any : (tensor<1x1x1x1x1x1x1x1x1xf32>, tensor<*xf32>) -> tensor<*xf32>
    // The conversion flattens these.
    %2 = nsa.fill_diagonal_v2 %any, %deep : (tensor<*xf32>, tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<*xf32>
    %3 = nsa.feeds_repeat %deep, %times output_size(2) : (tensor<1x1x1x1x1x1x1x1x1xf32>, tensor<1xi32>) -> tensor<*xf32>
    return
  }
}

// -----

module attributes {nsa.target = "ascend310p"} {
  func.func @no_bf16(%x: tensor<2x2xbf16>, %v: tensor<bf16>, %times: tensor<2xi32>) {
    // expected-error @+1 {{on ascend310p, expected the element type to be one of f16, f32, but found bf16; it can run on ascend910b, ascend910_93, ascend950}}
    %0 = nsa.gelu_grad_v2 %x, %x : (tensor<2x2xbf16>, tensor<2x2xbf16>) -> tensor<2x2xbf16>
    // expected-error @+1 {{but found bf16; it can run on ascend910b, ascend910_93, ascend950}}
    %1 = nsa.fill_diagonal_v2 %x, %v : (tensor<2x2xbf16>, tensor<bf16>) -> tensor<2x2xbf16>
    // expected-error @+1 {{is not supported on ascend310p; CANN has a kernel for it on ascend910b, ascend910_93, ascend950}}
    %2 = nsa.feeds_repeat %x, %times output_size(2) : (tensor<2x2xbf16>, tensor<2xi32>) -> tensor<2x2xbf16>
    return
  }
}
