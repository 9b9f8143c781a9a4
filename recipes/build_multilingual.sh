#!/bin/sh
# Rebuilds the bundled multilingual model:
#     sh recipes/build_multilingual.sh WORK_FOLDER JOINED_FOLDER TREEBANKS_FOLDER...
# It needs the `transformers` extra and `pip install wordfreq`. split_treebanks.py and
# docs/languages.md explain the folders. Give only treebanks whose licence allows CC BY-SA 4.0.
set -eu
work=$1 joined=$2
shift 2
recipes=$(dirname "$0")
python "$recipes/make_word_lists.py" "$work/words"
python "$recipes/split_treebanks.py" "$joined" "$work/first" "$work/second"
rcnnparse train "$work/first" "$@" "$work/second" "$work/words" \
    --encoder FacebookAI/xlm-roberta-base --epochs "${EPOCHS:-6}" \
    --licence "CC BY-SA 4.0. Trained on Universal Dependencies treebanks; see NOTICE.md." \
    --resume -o "$work/multi"
cp "$work/multi" "$recipes/../rcnnparse/model/bundled/multi.safetensors"
