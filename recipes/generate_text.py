"""Write English web-like text for a teacher to parse: one tokenised sentence a line.

    python recipes/generate_text.py TRAIN.conllu OUTPUT.txt

DistilGPT2 (Apache 2.0) continues the first words of training sentences, which keeps it near the
treebank's genres. The text need not be true or sensible, only varied and mostly grammatical.
"""

import random
from collections.abc import Iterator

import click
import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

from rcnnparse import InputError, read
from rcnnparse.text.reader import split_text

GENERATOR = "distilbert/distilgpt2"
PROMPT_TOKENS, NEW_TOKENS, BATCH = 5, 56, 192
TOP_K = 100


def passages(openings: list[str]) -> Iterator[str]:
    tokenizer = AutoTokenizer.from_pretrained(GENERATOR)
    model = AutoModelForCausalLM.from_pretrained(GENERATOR, dtype=torch.bfloat16).eval()
    prompts = [ids[:PROMPT_TOKENS] for ids in tokenizer(openings)["input_ids"]]
    prompts = [[tokenizer.bos_token_id, *ids] for ids in prompts if len(ids) == PROMPT_TOKENS]
    while True:
        text = latest = torch.tensor(random.choices(prompts, k=BATCH))
        cache = None
        # `generate` samples over the whole vocabulary, which on a CPU costs more than the model.
        with torch.inference_mode():
            for _ in range(NEW_TOKENS):
                output = model(latest, past_key_values=cache, logits_to_keep=1)
                cache = output.past_key_values
                scores, ids = output.logits[:, -1].topk(TOP_K)
                latest = ids.gather(1, scores.float().softmax(1).multinomial(1))
                text = torch.cat([text, latest], dim=1)
        for passage in tokenizer.batch_decode(text[:, 1:]):
            yield passage.replace(tokenizer.eos_token, "\n")


@click.command()
@click.argument("train", type=click.Path(exists=True))
@click.argument("output", type=click.Path())
@click.option("--words", default=300_000, show_default=True)
def main(train: str, output: str, words: int) -> None:
    random.seed(0)
    torch.manual_seed(0)
    openings = [" ".join(sentence.tokens[:PROMPT_TOKENS]) for sentence in read(train)]
    seen: set[tuple[str, ...]] = set()
    with open(output, "w", encoding="utf-8") as file, tqdm(total=words, unit=" words") as bar:
        for passage in passages(openings):
            try:
                sentences = split_text(passage.replace("\n", "\n\n"))[:-1]  # the last is cut off
            except InputError:
                continue
            for sentence in sentences:
                if len(sentence) > 3 and sentence.tokens not in seen:
                    seen.add(sentence.tokens)
                    print(*sentence.tokens, file=file)
                    bar.update(len(sentence))
            if bar.n >= words:
                return


if __name__ == "__main__":
    main()
