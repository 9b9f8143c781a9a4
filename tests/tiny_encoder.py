"""A tiny RoBERTa with random weights, for tests that must not use the network."""

from pathlib import Path

HIDDEN = 32
POSITIONS = 32
TEXT = "The dog saw the cat , and the cat did n't see the dog . She reads a book in the park ."


def build(folder, layers=3, seed=0) -> Path:
    """Write an encoder and its tokenizer to `folder`. The same arguments give the same files."""
    import torch
    from tokenizers import ByteLevelBPETokenizer, Tokenizer, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    special = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(
        [" " + TEXT], min_frequency=1, special_tokens=list(special.values()), show_progress=False
    )
    backend = Tokenizer.from_str(pairs.to_str())
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, **{f"{role}_token": text for role, text in special.items()}
    )
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=HIDDEN,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=2 * HIDDEN,
        max_position_embeddings=POSITIONS + 2,
        initializer_range=0.2,  # Large enough for the context to show in a word's vector.
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        RobertaModel(config, add_pooling_layer=False).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)
