#!/bin/sh
# Rebuilds the bundled models: sh recipes/build_models.sh EN_EWT_FOLDER WORK_FOLDER
# Needs the `transformers` extra. docs/training.md explains the steps.
set -eu
treebank=$1 work=$2
recipes=$(dirname "$0")
models=$recipes/../rcnnparse/model/bundled
licence="CC BY-SA 4.0. Trained on UD English-EWT (Silveira et al. 2014), annotations © Stanford University."
mkdir -p "$work"

rcnnparse train "$treebank/train.conllu" --dev "$treebank/dev.conllu" --licence "$licence" \
    --encoder FacebookAI/roberta-base --resume -o "$work/en-accurate.safetensors"

python "$recipes/make_vectors.py" "$work/vectors.txt"
python "$recipes/generate_text.py" "$treebank/train.conllu" "$work/generated.txt"
python "$recipes/teach.py" "$work/en-accurate.safetensors" "$work/generated.txt" "$work/taught.conllu"
cat "$treebank/train.conllu" "$work/taught.conllu" > "$work/both.conllu"
rcnnparse train "$work/both.conllu" --dev "$treebank/dev.conllu" --licence "$licence" \
    --embeddings "$work/vectors.txt" --epochs 20 --resume -o "$work/en.safetensors"

cp "$work/en.safetensors" "$work/en-accurate.safetensors" "$models"
