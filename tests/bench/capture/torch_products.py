"""Correct PyTorch products of many kinds. Prints a digest of every result."""

import hashlib

import torch

torch.manual_seed(0)
digest = hashlib.sha256()


def hash_result(result: torch.Tensor) -> None:
    digest.update(result.detach().resolve_conj().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())


for dtype in (torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.complex64):
    a, b = (torch.randn(4, rows, cols, dtype=dtype, device="cuda") for rows, cols in ((300, 520), (520, 200)))
    hash_result(a[0] @ b[0])
    hash_result(b[1].mH @ a[1].mH)
    hash_result(a[2, 10:200, 8:108] @ b[2, :100])
    hash_result(torch.bmm(a, b))
    hash_result(torch.baddbmm(a @ b, a, b, beta=0.5, alpha=2))
    hash_result(a[0] @ b[0, :, 3])
    hash_result(torch.dot(a[0, 0], b[0, :, 0]))

torch.backends.cuda.matmul.allow_tf32 = True
hash_result(torch.rand(512, 4096, device="cuda") @ torch.rand(4096, 256, device="cuda"))
torch.backends.cuda.matmul.allow_tf32 = False

square = torch.randn(3, 96, 96, device="cuda") + 12 * torch.eye(96, device="cuda")
hash_result(torch.linalg.solve_triangular(square[0], square[1], upper=True))
hash_result(torch.linalg.solve_triangular(square, square, upper=False))
hash_result(square[0] @ torch.linalg.solve(square[0], square[1]) - square[1])
mask = torch.full((96, 96), -torch.inf, device="cuda").triu(1)
hash_result(torch.baddbmm(mask, square, square))

model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(6):
    optimiser.zero_grad()
    with torch.autocast("cuda", enabled=step >= 3):
        loss = model(torch.randn(64, 256, device="cuda")).square().mean()
    loss.backward()
    optimiser.step()
hash_result(model[0].weight)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    replayed = square[0] @ square[1]
graph.replay()
hash_result(replayed)
print(digest.hexdigest())
