"""Runs one of four public models in f16, as a service would: pretrained.py NAME.

It prints the seconds that the requests took, which leaves out loading the model.
"""

import sys
import time
from collections.abc import Callable

import torch
import transformers

Requests = Callable[[], object]


def loaded(kind: type[transformers.PreTrainedModel], name: str) -> torch.nn.Module:
    model: torch.nn.Module = kind.from_pretrained(name)
    return model.to("cuda", torch.float16)


def tokens(count: int) -> torch.Tensor:
    return torch.randint(1000, 20000, (1, count)).cuda()


def bert() -> Requests:
    """Twelve sentences, of four lengths."""
    model = loaded(transformers.BertModel, "google-bert/bert-base-uncased")
    return lambda: [model(tokens(16 + 8 * (i % 4))) for i in range(12)]


def resnet() -> Requests:
    """Twelve images, one at a time."""
    model = loaded(transformers.ResNetForImageClassification, "microsoft/resnet-50")
    return lambda: [model(torch.randn(1, 3, 224, 224).half().cuda()) for _ in range(12)]


def t5() -> Requests:
    """An answer of 64 tokens to a text of 32."""
    model = loaded(transformers.T5ForConditionalGeneration, "google-t5/t5-small")
    return lambda: model.generate(tokens(32), min_new_tokens=64, max_new_tokens=64)


def vit() -> Requests:
    """Four images, one at a time."""
    model = loaded(transformers.ViTForImageClassification, "google/vit-base-patch16-224")
    return lambda: [model(torch.randn(1, 3, 224, 224).half().cuda()) for _ in range(4)]


if __name__ == "__main__":
    torch.manual_seed(1)
    serve = {model.__name__: model for model in (bert, resnet, t5, vit)}[sys.argv[1]]()
    start = time.perf_counter()
    with torch.no_grad():
        serve()
    torch.cuda.synchronize()
    print(f"{time.perf_counter() - start:.3f}")
