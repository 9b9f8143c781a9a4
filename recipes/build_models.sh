#!/bin/sh
# Rebuilds a bundled model: sh recipes/build_models.sh NAME TREEBANKS_FOLDER WORK_FOLDER [TEXT_FOLDER]
# `en` needs the text and the `transformers` extra. docs/training.md explains the steps.
set -eu
name=$1 treebanks=$2 work=$3
recipes=$(dirname "$0")
ewt="CC BY-SA 4.0. Trained on UD English-EWT (Silveira et al. 2014), annotations © Stanford University"
mkdir -p "$work"

train() {
    treebank=$treebanks/$1 model=$work/$2
    shift 2
    rcnnparse train "$treebank/train.conllu" --dev "$treebank/dev.conllu" --resume -o "$model" "$@"
}

case $name in
en)
    [ -e "$work/teacher" ] || train en_ewt teacher --language en --epochs 8 \
        --encoder FacebookAI/roberta-base --licence "$ewt."
    python "$recipes/make_vectors.py" "$work/vectors.txt"
    python "$recipes/sample_text.py" "$4" "$work/sample.txt" --words 980000
    train en_ewt en --language en --epochs 6 --embeddings "$work/vectors.txt" \
        --teacher "$work/teacher" --unlabelled "$work/sample.txt" \
        --licence "$ewt, and on model-labelled text; see NOTICE.md."
    ;;
pt)
    train pt_bosque pt --language pt --epochs 8 \
        --licence "CC BY-SA 4.0. Trained on UD Portuguese-Bosque (Rademaker et al. 2017)."
    ;;
ko)
    train ko_gsd ko --language ko --epochs 20 \
        --licence "CC BY-SA 4.0. Trained on UD Korean-GSD (McDonald et al. 2013; Chun et al. 2018)."
    ;;
*)
    echo "$name: choose en, pt or ko. For en-accurate, run this script as of commit d99a9fc." >&2
    exit 2
    ;;
esac
cp "$work/$name" "$recipes/../rcnnparse/model/bundled/$name.safetensors"
