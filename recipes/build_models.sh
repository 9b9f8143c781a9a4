#!/bin/sh
# Rebuilds a bundled model: sh recipes/build_models.sh NAME TREEBANKS_FOLDER WORK_FOLDER TEXT_FOLDER
# It needs the `transformers` extra, and `pt` and `ko` need `pip install wordfreq`. DICTIONARY names
# the SOURCE of make_dictionary.py, which says what that needs. `pt` and `ko` also learn from the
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

# parsed MODEL INPUT OUTPUT OPTION...: an output that is there already is kept.
parsed() {
    parser=$1 input=$work/$2 output=$work/$3
    shift 3
    mkdir -p "$(dirname "$output")"
    [ -e "$output" ] || rcnnparse parse "$input" --model "$parser" -o "$output" "$@"
}

sample() {
    python "$recipes/sample_text.py" "$language" "$text" "$work/$1" --words "$2"
}

# teach_doubtful STUDENT TEACHER WORDS_READ WORDS_TAUGHT
teach_doubtful() {
    sample "$name-wide.txt" "$3"
    parsed "$work/$1" "$name-wide.txt" "$name-own.conllu" --text --confidence
    python "$recipes/pick_doubtful.py" "$work/$name-own.conllu" "$work/$name-doubtful.conllu" \
        --words "$4"
    parsed "$2" "$name-doubtful.conllu" "$name-lessons/text.conllu" --retag
}

recast() {
    python "$recipes/recast_trees.py" "$language" "$1" "$work/$2"
}

# student TREEBANK CREDIT TEACHER_EPOCHS EPOCHS VECTOR_WORDS
student() {
    train "$1" "$name-teacher" --epochs "$3" --encoder FacebookAI/xlm-roberta-base
    [ -e "$work/$name-vectors.txt" ] ||
        python "$recipes/make_isolated_vectors.py" "$name" "$work/$name-vectors.txt" --words "$5"
    gzip -dc "$text/${name}_news_ntrex.txt.gz" | sed G > "$work/$name-text.txt"
    train "$1" "$name-student" --epochs "$4" --embeddings "$work/$name-vectors.txt" \
        --teacher "$work/$name-teacher" --unlabelled "$work/$name-text.txt" --licence "$2, $taught"
    python "$recipes/trim_model.py" "$work/$name-student" "$treebanks/$1/dev.conllu" \
        "$work/$name-first" --megabytes 10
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
    # First from a frozen teacher and one treebank; then from en-accurate and all three; and last
    # from the sentences that it still doubts, with kinds that running text has few of.
    train en_ewt en-teacher --epochs 8 --encoder FacebookAI/roberta-base
    python "$recipes/make_vectors.py" "$work/vectors.txt"
    sample less.txt 980000
    train en_ewt en-first --epochs 6 --embeddings "$work/vectors.txt" \
        --teacher "$work/en-teacher" --unlabelled "$work/less.txt"
    accurate
    sample more.txt 1650000
    parsed "$work/en-accurate" more.txt taught.conllu --text
    on_all_english en-second --init "$work/en-first" --epochs 5 --taught "$work/taught.conllu" \
        --licence "$english, $taught"
    teach_doubtful en-second "$work/en-accurate" 4000000 1000000
    recast "$work/en-own.conllu" en-lessons/recast.conllu
    on_all_english en-third --init "$work/en-second" --epochs 2 --taught "$work/en-lessons"
    on_all_english en --init "$work/en-third" --epochs 2 --taught "$work/en-lessons" --seed 1
    finish en_ewt en "$text"/en_*.txt.gz
    ;;
en-accurate)
    accurate
    finish en_ewt en-accurate "$text"/en_*.txt.gz
    ;;
pt)
    student pt_bosque "$bosque" 6 20 40000
    sample pt-wide.txt 500000
    parsed pt-accurate pt-wide.txt pt-lessons/text.conllu --text
    recast "$work/pt-lessons/text.conllu" pt-lessons/recast.conllu
    recast "$treebanks/pt_bosque/train.conllu" pt-recast.conllu
    train pt_bosque pt "$work/pt-recast.conllu" --init "$work/pt-first" --epochs 5 \
        --taught "$work/pt-lessons"
    finish pt_bosque pt "$text"/pt_*.txt.gz
    ;;
ko)
    student ko_gsd "$gsd" 10 24 20000
    teach_doubtful ko-first ko-accurate 1100000 400000
    train ko_gsd ko --init "$work/ko-first" --epochs 6 --taught "$work/ko-lessons"
    finish ko_gsd ko
    ;;
esac
