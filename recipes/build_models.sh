#!/bin/sh
# Rebuilds a bundled model: sh recipes/build_models.sh NAME TREEBANKS_FOLDER WORK_FOLDER [TEXT_FOLDER]
# It needs the `transformers` extra, and all but `en-accurate` need the text. `pt` and `ko` need
# `pip install wordfreq` too. docs/training.md explains the steps.
set -eu
name=$1 treebanks=$2 work=$3
recipes=$(dirname "$0")
ewt="CC BY-SA 4.0. Trained on UD English-EWT (Silveira et al. 2014), annotations © Stanford University"
bosque="CC BY-SA 4.0. Trained on UD Portuguese-Bosque (Rademaker et al. 2017)"
gsd="CC BY-SA 4.0. Trained on UD Korean-GSD (McDonald et al. 2013; Chun et al. 2018)"
taught="and on model-labelled text; see NOTICE.md."
mkdir -p "$work"

# train TREEBANK MODEL OPTION...: a model that is there already is kept.
train() {
    treebank=$treebanks/$1 model=$work/$2
    shift 2
    [ -e "$model" ] ||
        rcnnparse train "$treebank/train.conllu" --dev "$treebank/dev.conllu" --resume -o "$model" "$@"
}

# student TREEBANK CREDIT TEACHER_EPOCHS EPOCHS VECTOR_WORDS TEXT_FOLDER
student() {
    train "$1" "$name-teacher" --language "$name" --epochs "$3" \
        --encoder FacebookAI/xlm-roberta-base --licence "$2."
    [ -e "$work/$name-vectors.txt" ] ||
        python "$recipes/make_isolated_vectors.py" "$name" "$work/$name-vectors.txt" --words "$5"
    gzip -dc "$6/${name}_news_ntrex.txt.gz" | sed G > "$work/$name-text.txt"
    train "$1" "$name-student" --language "$name" --epochs "$4" \
        --embeddings "$work/$name-vectors.txt" --teacher "$work/$name-teacher" \
        --unlabelled "$work/$name-text.txt" --licence "$2, $taught"
    python "$recipes/trim_model.py" "$work/$name-student" "$treebanks/$1/dev.conllu" "$work/$name" \
        --megabytes 8
}

case $name in
en)
    train en_ewt teacher --language en --epochs 8 \
        --encoder FacebookAI/roberta-base --licence "$ewt."
    python "$recipes/make_vectors.py" "$work/vectors.txt"
    python "$recipes/sample_text.py" "$4" "$work/sample.txt" --words 980000
    train en_ewt en --language en --epochs 6 --embeddings "$work/vectors.txt" \
        --teacher "$work/teacher" --unlabelled "$work/sample.txt" --licence "$ewt, $taught"
    ;;
en-accurate)
    train en_ewt en-accurate --language en --epochs 6 --adapt 4 \
        --encoder FacebookAI/roberta-base --licence "$ewt."
    ;;
pt)
    student pt_bosque "$bosque" 6 20 40000 "$4"
    ;;
ko)
    student ko_gsd "$gsd" 10 24 20000 "$4"
    ;;
*)
    echo "$name: choose en, en-accurate, pt or ko." >&2
    exit 2
    ;;
esac
cp "$work/$name" "$recipes/../rcnnparse/model/bundled/$name.safetensors"
