"""Trains a small language model with Native Sparse Attention, and then decodes from it.

The text is generated: each line tells three facts among small talk, and then asks about them. The
answers lie beyond the sliding window. scripts/install-python installs what it needs.
"""

import argparse
import random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

import nsa_mlir.torch as nsa

# How a fact begins, the question about it, and its possible ends.
TOPICS = [
    ("Ada lives in", "Where is she ?", "Bern Cairo Delhi Lima Oslo Paris Quito Rome"),
    ("Ada cooks", "What is for dinner ?", "beans curry eggs fish leeks pasta rice soup"),
    ("Ada keeps", "Who makes that noise ?", "bees cats dogs ducks frogs goats hens owls"),
]
SMALL_TALK = ["It rains .", "The sun is out .", "Time passes .", "Nothing happens ."]
WORDS = sorted(set(" ".join([*SMALL_TALK, *(part for topic in TOPICS for part in topic)]).split()))
WIDTH, LAYERS, MAX_TOKENS = 64, 2, 128


def tell_story(rng: random.Random) -> tuple[list[str], list[list[str]]]:
    """The story's words, and those of each question with its answer."""
    sentences, questions = rng.choices(SMALL_TALK, k=rng.randint(2, 6)), []
    for start, question, ends in rng.sample(TOPICS, len(TOPICS)):
        answer = rng.choice(ends.split())
        sentences.insert(rng.randrange(len(sentences)), f"{start} {answer} .")
        questions.append(f"{question} {answer} .".split())
    return " ".join(sentences).split(), questions


def write_line(rng: random.Random) -> list[str]:
    story, questions = tell_story(rng)
    return story + [word for question in questions for word in question]


def encode(lines: list[list[str]]) -> Tensor:
    """The lines one after another, with no padding."""
    return torch.tensor([WORDS.index(word) for line in lines for word in line])


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH)
        self.attention = nsa.NativeSparseAttention(
            WIDTH,
            heads=4,
            kv_heads=1,
            size=16,
            value_size=16,
            block_size=4,
            stride=2,
            select_size=8,
            select_count=5,
            window=4,
            seq_len_type="lengths",
        )
        self.mlp = nn.Sequential(
            nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, counts: list[int], cache: nsa.PagedCache | None) -> Tensor:
        normed = self.norm(x)
        x = x + (
            self.attention.decode(normed, cache, counts)
            if cache
            else self.attention(normed, counts)
        )
        y: Tensor = x + self.mlp(x)
        return y


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(len(WORDS), WIDTH), nn.Embedding(MAX_TOKENS, WIDTH)
        nn.init.normal_(self.places.weight, std=0.1)
        self.blocks: Any = nn.ModuleList(Block() for _ in range(LAYERS))
        self.head = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, len(WORDS)))

    def forward(self, lines: list[list[str]], caches: list[nsa.PagedCache] | None = None) -> Tensor:
        """The logits of each word's successor. With caches, the lines continue their sequences."""
        counts = [len(line) for line in lines]
        starts = caches[0].lengths if caches else [0] * len(lines)
        places = [
            start + n for start, count in zip(starts, counts, strict=True) for n in range(count)
        ]
        x = self.words(encode(lines)) + self.places(torch.tensor(places))
        for layer, block in enumerate(self.blocks):
            x = block(x, counts, caches[layer] if caches else None)
        logits: Tensor = self.head(x)
        return logits


def train(model: LanguageModel, steps: int, rng: random.Random) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    for step in (progress := trange(steps, desc="training", unit="step")):
        lines = [write_line(rng) for _ in range(16)]
        logits = model([line[:-1] for line in lines])
        loss = functional.cross_entropy(logits, encode([line[1:] for line in lines]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if step == 0 or (step + 1) % max(steps // 8, 1) == 0:
            progress.write(f"step {step + 1:5}: loss {loss.item():.3f}")


@torch.no_grad()
def answer_questions(model: LanguageModel, rng: random.Random, stories: int = 100) -> None:
    """Reads the prompts into a paged cache, and then decodes two words of each, one at a time."""
    told = [tell_story(rng) for _ in range(stories)]
    prompts = [story + questions[0][:-2] for story, questions in told]
    caches = [b.attention.new_cache(stories, pages=6 * stories, page_size=8) for b in model.blocks]
    new, answers = prompts, list[list[str]]([] for _ in prompts)
    for _ in range(2):
        last = torch.tensor([len(line) for line in new]).cumsum(0) - 1
        new = [[WORDS[word]] for word in model(new, caches)[last].argmax(1).tolist()]
        answers = [answer + word for answer, word in zip(answers, new, strict=True)]
    for prompt, answer in zip(prompts[:3], answers, strict=False):
        print(*prompt, "->", *answer)
    right = sum(answer == asked[0][-2:] for answer, (_, asked) in zip(answers, told, strict=True))
    print(f"{right} of {stories} answers are right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1500, help="training steps (default: 1500)")
    steps = parser.parse_args().steps
    if steps < 4:
        parser.error("--steps must be at least 4")
    torch.manual_seed(0)
    rng, model = random.Random(0), LanguageModel()
    train(model, steps, rng)
    answer_questions(model, rng)


if __name__ == "__main__":
    main()
