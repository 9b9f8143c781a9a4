#!/bin/sh
# Rebuilds a bundled model: sh recipes/build_models.sh NAME TREEBANKS_FOLDER WORK_FOLDER TEXT_FOLDER
# It needs the `transformers` extra, and `pt` and `ko` need `pip install wordfreq`. DICTIONARY names
# the SOURCE of make_dictionary.py, which says what that needs. `pt` and `ko` learn from the
# bundled multilingual model.
set -eu
name=$1 treebanks=$2 work=$3 text=$4
language=${name%-accurate}
recipes=$(dirname "$0")
bundled=$recipes/../rcnnparse/model/bundled
ewt="CC BY-SA 4.0. Trained on UD English-EWT (Silveira et al. 2014), annotations © Stanford University"
english="$ewt; English-GUM (Zeldes 2017); and English-CHILDES (Yang et al. 2025)"
bosque="CC BY-SA 4.0. Trained on UD Portuguese-Bosque (Rademaker et al. 2017)"
gsd="CC BY-SA 4.0. Trained on UD Korean-GSD (McDonald et al. 2013; Chun et al. 2018)"
taught="and on model-labelled text; see NOTICE.md."
mkdir -p "$work"

# train TREEBANK MODEL OPTION...: a model that is there already is kept.
train() {
    treebank=$treebanks/$1 model=$work/$2
    shift 2
    [ -e "$model" ] ||
        rcnnparse train "$treebank/train.conllu" --dev "$treebank/dev.conllu" --resume -o "$model" \
            --language "$language" --dictionary "$work/$language.tsv" "$@"
}

# on_all_english MODEL OPTION...
on_all_english() {
    train en_ewt "$@" "$treebanks/en_gum/train.conllu" "$treebanks/en_childes/train.conllu" \
        --dev "$treebanks/en_childes/dev.conllu"
}

# finish TREEBANK MODEL TEXT...: the texts' words tell where a hyphen at a line end belongs.
finish() {
    treebank=$treebanks/$1 model=$work/$2
    shift 2
    python "$recipes/retrain_tokenizer.py" "$model" "$treebank/train.conllu" "$treebank/dev.conllu" \
        "$bundled/$name.safetensors" "$@"
}

accurate() {
    train en_ewt en-adapted --epochs 6 --adapt 4 --encoder FacebookAI/roberta-base
    on_all_english en-accurate --init "$work/en-adapted" --epochs 3 --licence "$english."
}

# teach TEACHER WORDS: the teacher's trees go into a folder of that size's name.
teach() {
    mkdir -p "$work/$language-$2"
    python "$recipes/sample_text.py" "$language" "$text" "$work/text.txt" --words "$2"
    [ -e "$work/$language-$2/text.conllu" ] ||
        rcnnparse parse "$work/text.txt" --text --model "$1" -o "$work/$language-$2/text.conllu"
}

recast() {
    python "$recipes/recast_trees.py" "$language" "$@"
}

# student TREEBANK CREDIT TAUGHT_FOLDER OPTION...
student() {
    own=$1 credit=$2 lessons=$3
    shift 3
    [ -e "$work/$name-vectors.txt" ] ||
        python "$recipes/make_isolated_vectors.py" "$name" "$work/$name-vectors.txt" \
            --words 40000 --taught "$lessons/text.conllu"
    train "$own" "$name-student" --epochs 6 --embeddings "$work/$name-vectors.txt" \
        --taught "$lessons" --licence "$credit, $taught" "$@"
    python "$recipes/trim_model.py" "$work/$name-student" "$treebanks/$own/dev.conllu" "$work/$name" \
        --megabytes 13
}

case $name in
en | en-accurate | pt | ko) ;;
*)
    echo "$name: choose en, en-accurate, pt or ko." >&2
    exit 2
    ;;
esac
[ -e "$work/$language.tsv" ] ||
    python "$recipes/make_dictionary.py" "$language" "${DICTIONARY:-$text}" "$work/$language.tsv"
python "$recipes/sample_text.py" "$language" "$text" "$bundled/$language.sample.txt.gz" \
    --words 60000 --published

case $name in
en)
    # First from a frozen teacher and one treebank; then twice from en-accurate and all three.
    train en_ewt en-teacher --epochs 8 --encoder FacebookAI/roberta-base
    python "$recipes/make_vectors.py" "$work/vectors.txt"
    python "$recipes/sample_text.py" en "$text" "$work/less.txt" --words 980000
    train en_ewt en-first --epochs 6 --embeddings "$work/vectors.txt" \
        --teacher "$work/en-teacher" --unlabelled "$work/less.txt"
    accurate
    teach "$work/en-accurate" 1650000
    on_all_english en-second --init "$work/en-first" --epochs 5 --taught "$work/en-1650000" \
        --licence "$english, $taught"
    teach "$work/en-accurate" 3000000
    recast "$work/en-3000000/text.conllu" "$work/en-3000000/recast.conllu"
    on_all_english en --init "$work/en-second" --epochs 3 --taught "$work/en-3000000"
    finish en_ewt en "$text"/en_*.txt.gz
    ;;
en-accurate)
    accurate
    finish en_ewt en-accurate "$text"/en_*.txt.gz
    ;;
pt)
    teach pt-accurate 1600000
    recast "$work/pt-1600000/text.conllu" "$work/pt-1600000/recast.conllu"
    recast "$treebanks/pt_bosque/train.conllu" "$work/pt-recast.conllu"
    student pt_bosque "$bosque" "$work/pt-1600000" "$work/pt-recast.conllu"
    finish pt_bosque pt "$text"/pt_*.txt.gz
    ;;
ko)
    teach ko-accurate 1100000
    student ko_gsd "$gsd" "$work/ko-1100000"
    finish ko_gsd ko
    ;;
esac
