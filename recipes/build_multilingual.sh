#!/bin/sh
# Rebuilds the bundled multilingual model: sh recipes/build_multilingual.sh WORK_FOLDER TREEBANKS_FOLDER...
# It needs the `transformers` extra and `pip install wordfreq`. docs/languages.md explains the
# folders. Give only treebanks whose licence allows CC BY-SA 4.0.
set -eu
work=$1
shift
recipes=$(dirname "$0")
python "$recipes/make_word_lists.py" "$work/words"
rcnnparse train "$@" "$work/words" --encoder FacebookAI/xlm-roberta-base --epochs "${EPOCHS:-5}" \
    --licence "CC BY-SA 4.0. Trained on Universal Dependencies treebanks; see NOTICE.md." \
    --resume -o "$work/multi"
cp "$work/multi" "$recipes/../rcnnparse/model/bundled/multi.safetensors"
