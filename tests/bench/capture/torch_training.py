"""Matrix products of PyTorch, to run under `blascope capture`: a transformer's training step in bf16, or FP8."""

import sys

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class ProductCounter(TorchDispatchMode):
    """Counts the matrix products that PyTorch dispatches, for comparison with the calls that capture finds."""

    NAMES = frozenset(["mm", "addmm", "bmm", "baddbmm", "_scaled_mm", "_addmm_activation", "_int_mm"])
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += function.overloadpacket.__name__ in self.NAMES
        return function(*args, **(kwargs or {}))


def make_random(*shape, dtype=torch.bfloat16):
    return torch.randn(*shape, device="cuda").to(dtype)


def train_transformer(width=32, token_count=16):
    layer = torch.nn.TransformerEncoderLayer(width, 2, 2 * width, dropout=0.0, activation="gelu", batch_first=True)
    model = torch.nn.Sequential(layer, torch.nn.Linear(width, 50)).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    targets = torch.randint(50, (2 * token_count,), device="cuda")
    # The other backends compute attention in their own kernels, which capture does not see.
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        logits = model(make_random(2, token_count, width))
    torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets).backward()
    optimizer.step()


def multiply_fp8(m=32, n=48, k=256):
    a, b = make_random(m, k, dtype=torch.float8_e4m3fn), make_random(n, k, dtype=torch.float8_e4m3fn).t()
    tensor_scales = torch.tensor(0.5, device="cuda"), torch.tensor(0.3, device="cuda")
    row_scales = torch.rand(m, 1, device="cuda") + 0.5, torch.rand(1, n, device="cuda") + 0.5
    for scales in tensor_scales, row_scales:
        for bias in None, make_random(n):
            for is_fast in False, True:
                torch._scaled_mm(a, b, *scales, bias=bias, out_dtype=torch.bfloat16, use_fast_accum=is_fast)
    for out_dtype in torch.float32, torch.float16, torch.float8_e4m3fn:
        torch._scaled_mm(make_random(m, k, dtype=torch.float8_e5m2), b, *tensor_scales, out_dtype=out_dtype)


def multiply_fp8_blocks(m=128, n=256, k=512):
    a, b = make_random(m, k, dtype=torch.float8_e4m3fn), make_random(n, k, dtype=torch.float8_e4m3fn).t()

    def make_scales(row_count, row_block):
        scales = torch.rand(row_count // row_block, k // 128, device="cuda") + 0.5
        return scales.t().contiguous().t() if row_block == 1 else scales

    for block_a, block_b in (1, 1), (1, 128), (128, 1):
        torch._scaled_mm(a, b, make_scales(m, block_a), make_scales(n, block_b).t(), out_dtype=torch.bfloat16)


def multiply_with_epilogues():
    for dtype in torch.bfloat16, torch.float16, torch.float32, torch.float64:
        x, weight, bias = (make_random(*shape, dtype=dtype) for shape in [(24, 40), (56, 40), (56,)])
        torch.nn.functional.linear(x, weight, bias)
        for uses_gelu in False, True:
            torch._addmm_activation(bias, x, weight.t(), use_gelu=uses_gelu)
    # A long sum with a small result is split among blocks.
    torch.nn.functional.linear(make_random(8, 8192), make_random(16, 8192), make_random(16))
    torch.nn.functional.linear(make_random(7, 33), make_random(13, 33), make_random(13))
    torch._int_mm(*(torch.randint(-99, 99, (32, 32), device="cuda", dtype=torch.int8) for _ in range(2)))


WORKLOADS = {
    "transformer": train_transformer,
    "large-transformer": lambda: train_transformer(512, 256),
    "fp8": multiply_fp8,
    "large-fp8": lambda: multiply_fp8(256, 512, 8192),
    "fp8-blocks": multiply_fp8_blocks,
    "epilogues": multiply_with_epilogues,
}

if __name__ == "__main__":
    torch.manual_seed(0)
    with ProductCounter() as counter:
        for name in sys.argv[1:]:
            WORKLOADS[name]()
    torch.cuda.synchronize()
    print(counter.count, "products")
