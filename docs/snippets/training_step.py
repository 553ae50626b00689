import torch

from tilebook import ops

device = "cuda" if torch.cuda.is_available() else "cpu"
table = torch.nn.Parameter(torch.randn(16, 128, device=device) / 8)  # a vocabulary of 16
norm = torch.nn.Parameter(torch.ones(128, device=device))
head = torch.nn.Parameter(torch.zeros(16, 128, device=device))
optimizer = torch.optim.SGD([table, norm, head], lr=0.5)
tokens = torch.arange(16, device=device)

for _ in range(20):
    with torch.autocast(device, torch.bfloat16):
        logits = ops.linear(ops.rms_norm(ops.embedding(tokens, table), norm), head)
        loss = ops.cross_entropy(logits, (tokens + 1) % 16)  # learn to count
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

assert ops.argmax(logits).tolist() == [*range(1, 16), 0]
