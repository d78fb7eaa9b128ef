"""Runs one model on the GPU and on the CPU, and compares: models.py NAME [TYPE]."""

import copy
import sys

import torch
import transformers
from torch import nn

GPT2 = "openai-community/gpt2"

# Of the largest value. By default PyTorch lets a convolution round floats to tf32.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 5e-2}
TF32_TOLERANCE = 5e-3


def compare(name, found, wanted, tolerance):
    error = (
        found.detach().cpu().double() - wanted.detach().double()
    ).abs().max() / wanted.abs().max()
    assert error <= tolerance, f"{name} is off by {error:.2g} of its largest value"


def on_both(model, dtype):
    """The CPU's copy has the same rounded weights, but computes in single precision."""
    return copy.deepcopy(model).to("cuda", dtype), model.to(dtype).float()


def generate(dtype):
    prompt = transformers.AutoTokenizer.from_pretrained(GPT2)(
        "One, two, three,", return_tensors="pt"
    )
    gpu, cpu = on_both(transformers.AutoModelForCausalLM.from_pretrained(GPT2), dtype)
    options = {
        "max_new_tokens": 3,
        "pad_token_id": 0,
        "output_logits": True,
        "return_dict_in_generate": True,
    }
    wanted = cpu.generate(**prompt, **options)
    found = gpu.generate(**prompt.to("cuda"), **options)
    assert found.sequences.tolist() == wanted.sequences.tolist()
    compare("the logits", torch.stack(found.logits), torch.stack(wanted.logits), TOLERANCES[dtype])


def classify(model, dtype):
    gpu, cpu = on_both(model.eval(), dtype)
    image = torch.randn(1, 3, 224, 224).to(dtype)
    with torch.no_grad():
        compare(
            "the logits",
            gpu(image.cuda()).logits,
            cpu(image.float()).logits,
            max(TOLERANCES[dtype], TF32_TOLERANCE),
        )


def resnet(dtype):
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    classify(transformers.ResNetForImageClassification(config), dtype)


def vit(dtype):
    classify(
        transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224"), dtype
    )


def small_gpt2():
    config = transformers.GPT2Config(
        n_layer=2,
        n_embd=128,
        n_head=2,
        vocab_size=500,
        bos_token_id=0,
        eos_token_id=0,
        attn_pdrop=0,
        embd_pdrop=0,
        resid_pdrop=0,
    )
    return transformers.GPT2LMHeadModel(config)


def train(model, loss_of, dtype):
    gpu, cpu = on_both(model.train(), dtype)
    losses = []
    for each, device in ((gpu, "cuda"), (cpu, "cpu")):
        # A large epsilon keeps the step from magnifying the noise of gradients near zero.
        optimiser = torch.optim.AdamW(each.parameters(), lr=0.1, eps=0.1)
        losses.append(loss_of(each, device))
        losses[-1].backward()
        optimiser.step()
    compare("the loss", *losses, TOLERANCES[dtype])
    gradients = [torch.cat([p.grad.flatten() for p in each.parameters()]) for each in (gpu, cpu)]
    compare("the gradients", *gradients, 2 * TOLERANCES[dtype])
    for (name, found), wanted in zip(
        gpu.state_dict().items(), cpu.state_dict().values(), strict=True
    ):
        compare(name, found + 1, wanted + 1, TOLERANCES[dtype])


def train_transformer(dtype):
    tokens = torch.randint(500, (2, 32))
    train(
        small_gpt2(),
        lambda model, device: model(tokens.to(device), labels=tokens.to(device)).loss,
        dtype,
    )


def train_convolutions(dtype):
    torch.backends.cudnn.allow_tf32 = False
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1),
        nn.BatchNorm2d(32),
        nn.GELU(),
        nn.Conv2d(32, 64, 3, stride=2, groups=2),
        nn.BatchNorm2d(64),
        nn.GELU(),
        nn.Conv2d(64, 64, 1),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, 10),
    )
    images, labels = torch.randn(8, 3, 17, 17).to(dtype), torch.randint(10, (8,))

    def loss_of(each, device):
        return nn.functional.cross_entropy(
            each(images.to(device, each[0].weight.dtype)).float(), labels.to(device)
        )

    train(model, loss_of, dtype)


def graph(dtype):
    gpu, cpu = on_both(
        nn.Sequential(nn.Conv2d(8, 8, 3), nn.Flatten(), nn.Linear(8 * 30 * 30, 16)), dtype
    )
    given = torch.zeros(2, 8, 32, 32, device="cuda", dtype=dtype)
    recorded = torch.cuda.CUDAGraph()
    with torch.no_grad():
        gpu(given)
        with torch.cuda.graph(recorded):
            result = gpu(given)
        for _ in range(2):
            given.copy_(torch.randn(given.shape))
            recorded.replay()
            compare(
                "the replay",
                result,
                cpu(given.cpu().float()),
                max(TOLERANCES[dtype], TF32_TOLERANCE),
            )


def profile(dtype):
    x = torch.ones(512, 512, device="cuda", dtype=dtype)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.mm(x, x)
    kinds = torch.profiler.ProfilerActivity
    with torch.profiler.profile(activities=[kinds.CPU, kinds.CUDA]) as profiler:
        start.record()
        torch.mm(x, x)
        end.record()
        end.synchronize()
    times = {event.key: event.device_time_total for event in profiler.key_averages()}
    # The profiler rounds to nanoseconds.
    assert 2 < times["aten::mm"] < 1000 * start.elapsed_time(end) + 0.01, times
    # A PyTorch that was built without CUPTI times each operation with events, and sees no kernels.
    if kinds.CUDA in torch.profiler.supported_activities():
        assert any(
            name.startswith("warpsim_cublas_gemm") and time > 2 for name, time in times.items()
        ), times


def compiled(dtype):
    gpu, cpu = on_both(small_gpt2().eval(), dtype)
    tokens = torch.randint(500, (1, 32))
    with torch.no_grad():
        compare(
            "the logits",
            torch.compile(gpu)(tokens.cuda()).logits,
            cpu(tokens).logits,
            TOLERANCES[dtype],
        )


def operations(dtype):
    x, y = torch.randn(3, 40, 40), torch.randn(3, 40, 7)
    for name, operation in {
        "fft": lambda x, y: torch.view_as_real(torch.fft.rfft2(x)),
        "inverse fft": lambda x, y: torch.fft.irfft(torch.complex(x, x), n=77, dim=1),
        "complex product": lambda x, y: torch.view_as_real(
            torch.complex(x, -x).mH @ torch.complex(y, y)
        ),
        "double product": lambda x, y: x.double() @ y.double(),
        "matrix and vector": lambda x, y: x[0] @ y[0, :, 0] + x[1, 0] @ x[1, :, 0],
        "triangular system": lambda x, y: torch.linalg.solve_triangular(
            x + 30 * torch.eye(40, device=x.device), y, upper=True
        ),
        "transposed convolution": lambda x, y: nn.functional.conv_transpose1d(
            x.double(), y.double().transpose(0, 1), stride=2
        ),
    }.items():
        compare(name, operation(x.cuda(), y.cuda()), operation(x, y), TOLERANCES[dtype])


torch.manual_seed(0)
for type_name in sys.argv[2:] or ["float32"]:
    globals()[sys.argv[1]](getattr(torch, type_name))
print("right")
