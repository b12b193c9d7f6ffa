"""Small modules that several tests use."""

import torch
from torch import nn
from torch.nn import functional

import nsa_mlir.torch as nsa

# One set of sizes for all tests, which then share compiled code.
HIDDEN, HEADS, KV_HEADS, SIZE, VALUE_SIZE = 24, 4, 2, 16, 8
WINDOWS = {"block_size": 4, "stride": 2}
SELECTION = {"select_size": 4, "select_count": 4}
WINDOW = 8


def small_layer(**options):
    sizes = HIDDEN, HEADS, KV_HEADS, SIZE, VALUE_SIZE
    layer = nsa.NativeSparseAttention(*sizes, **WINDOWS, **SELECTION, window=WINDOW, **options)
    nn.init.normal_(layer.key_weights)
    nn.init.normal_(layer.value_weights)
    return layer


class Rotary(nn.Module):
    """As Hugging Face's Llama spells it."""

    def __init__(self, size):
        super().__init__()
        self.register_buffer("rates", 100.0 ** -(torch.arange(0, size, 2) / size), persistent=False)

    @torch.no_grad()
    def angles(self, x):
        with torch.autocast("cpu", enabled=False):
            angles = torch.outer(torch.arange(x.shape[0]).float(), self.rates)
            return torch.cat((angles, angles), dim=-1)[:, None]

    def forward(self, x):
        angles = self.angles(x)
        low, high = x.chunk(2, dim=-1)
        return x * angles.cos().to(x.dtype) + torch.cat((-high, low), -1) * angles.sin().type_as(x)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList([nn.RMSNorm(HIDDEN), nn.LayerNorm(HIDDEN)])
        self.rotary, self.attention = Rotary(8), small_layer()
        self.up, self.down = nn.Linear(HIDDEN, 64), nn.Linear(32, HIDDEN)
        self.dropout = nn.Dropout(0.5).eval()
        for parameter in self.norms.parameters():
            nn.init.normal_(parameter)

    def forward(self, x, lens=None):
        rotated = self.rotary(self.norms[0](x).view(x.shape[0], -1, 8)).reshape(x.shape)
        x = x + self.attention(rotated, lens)
        gate, up = self.up(self.norms[1](x)).split(32, dim=1)
        x += self.dropout(self.down(functional.silu(gate) * up))
        return x
