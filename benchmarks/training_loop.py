"""The process that benchmarks/training measures. It prints its figures as a line of JSON.

usage: training_loop.py EXTENSION eager|graph|tensors
"""

import ctypes
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from typing import Any

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
# By name, because machines that only lint this file have no PyTorch.
torch: Any = importlib.import_module("torch")

LAYERS, WIDTH, HEADS, VOCABULARY, BATCH, LENGTH = 4, 256, 4, 1024, 16, 128
WARM_UP_STEPS, STEPS = 3, 200
EXTENSION = ctypes.CDLL(sys.argv[1])


def launch(name: str, *tensors: Any) -> None:
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    EXTENSION[name](*(ctypes.c_void_p(t.data_ptr()) for t in tensors), tensors[0].numel(), stream)


def gate_forward(context: Any, gate: Any, value: Any) -> Any:
    context.save_for_backward(gate, value)
    out = torch.empty_like(gate)
    launch("forward", gate, value, out)
    return out


def gate_backward(context: Any, out_grad: Any) -> Any:
    gate, value = context.saved_tensors
    grads = torch.empty_like(gate), torch.empty_like(value)
    launch("backward", gate, value, out_grad.contiguous(), *grads)
    return grads


Gate: Any = type("Gate", (torch.autograd.Function,),
                 {"forward": staticmethod(gate_forward), "backward": staticmethod(gate_backward)})


def make_model() -> Any:
    nn = torch.nn
    layers = [nn.ModuleList([
        nn.LayerNorm(WIDTH), nn.MultiheadAttention(WIDTH, HEADS, batch_first=True),
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(WIDTH, 4 * WIDTH),
        nn.Linear(4 * WIDTH, WIDTH)]) for _ in range(LAYERS)]
    return nn.ModuleList([nn.Embedding(VOCABULARY, WIDTH), *layers, nn.Linear(WIDTH, VOCABULARY)])


def predict(model: Any, tokens: Any) -> Any:
    embed, *layers, head = model
    x = embed(tokens)
    for first_norm, attend, second_norm, gate, value, project in layers:
        normed = first_norm(x)
        x = x + attend(normed, normed, normed, need_weights=False)[0]
        normed = second_norm(x)
        x = x + project(Gate.apply(gate(normed), value(normed)))
    return head(x)


def device_mebibytes() -> float:
    """By nvidia-smi, which counts cudasan's memory too."""
    return float(subprocess.check_output(
        ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]))


def train(is_captured: bool) -> dict[str, float]:
    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    model = make_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, capturable=is_captured)
    batches = torch.randint(VOCABULARY, (STEPS, BATCH, LENGTH), device="cuda")
    tokens, loss = batches[0].clone(), torch.zeros((), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        error = torch.nn.functional.cross_entropy(
            predict(model, tokens).flatten(0, 1), tokens.roll(1, 1).flatten())
        error.backward()
        optimizer.step()
        loss.copy_(error.detach())

    torch.cuda.synchronize()
    torch.cuda.set_stream(torch.cuda.Stream())
    for _ in range(WARM_UP_STEPS):
        step()
    graph = torch.cuda.CUDAGraph()
    if is_captured:
        with torch.cuda.graph(graph):
            step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for batch in batches:
        tokens.copy_(batch)
        (graph.replay if is_captured else step)()
    torch.cuda.synchronize()
    return {"seconds": time.perf_counter() - start, "loss": loss.item(),
            "mebibytes": device_mebibytes()}


def launch_seconds(live_count: int) -> float:
    """Each launch has a new tensor, so the device must learn of a change each time."""
    live = [torch.ones(100, device="cuda") for _ in range(live_count)]
    samples = []
    for _ in range(41):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for tensor in live[:200]:
            launch("forward", tensor, tensor, torch.empty_like(tensor))
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - start) / 200)
    return statistics.median(samples)


if sys.argv[2] == "tensors":
    print(json.dumps({str(count): launch_seconds(count) for count in (2000, 20000)}))
else:
    print(json.dumps(train(is_captured=sys.argv[2] == "graph")))
